package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func replicationMetrics(c *expo.Catalog) fill {
	// Prometheus itself uses the label "job".
	job := c.Subject("pve_cluster", "vmid", "replication_job")
	var (
		info     = job.Gauge("replication_info", "A storage replication job, from pve_host to target_host.", "pve_host", "target_host")
		enabled  = job.Gauge("replication_enabled", "Whether the job is enabled.")
		failures = job.Gauge("replication_consecutive_failures", "Failed runs since the last good one.")
		synced   = job.Gauge("replication_last_sync_timestamp_seconds", "When the job last worked. No series if it never has.")
		tried    = job.Gauge("replication_last_try_timestamp_seconds", "When the job last ran. No series if it never has.")
		next     = job.Gauge("replication_next_sync_timestamp_seconds", "When the job runs next.")
		duration = job.Gauge("replication_duration_seconds", "How long the last run took.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Replications {
			r := &c.Replications[i]
			o := job.Of(w, name, strconv.Itoa(r.VMID), r.ID)
			o.Set(info, 1, r.Source, r.Target)
			o.Is(enabled, r.Enabled)
			o.Reading(failures, r.Failures.Float)
			o.Reading(synced, r.LastSync.NonZero())
			o.Reading(tried, r.LastTry.NonZero())
			o.Reading(next, r.NextSync.NonZero())
			o.Reading(duration, r.Duration.Float)
		}
	})
}

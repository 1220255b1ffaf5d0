package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func replicationMetrics(c *catalog) fill {
	// Prometheus itself uses the label "job".
	job := c.subject("pve_cluster", "vmid", "replication_job")
	var (
		info     = job.gauge("replication_info", "A storage replication job, from pve_host to target_host.", "pve_host", "target_host")
		enabled  = job.gauge("replication_enabled", "Whether the job is enabled.")
		failures = job.gauge("replication_consecutive_failures", "Failed runs since the last good one.")
		synced   = job.gauge("replication_last_sync_timestamp_seconds", "When the job last worked. No series if it never has.")
		tried    = job.gauge("replication_last_try_timestamp_seconds", "When the job last ran. No series if it never has.")
		next     = job.gauge("replication_next_sync_timestamp_seconds", "When the job runs next.")
		duration = job.gauge("replication_duration_seconds", "How long the last run took.")
	)
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		for i := range c.Replications {
			r := &c.Replications[i]
			o := job.of(w, name, strconv.Itoa(r.VMID), r.ID)
			o.set(info, 1, r.Source, r.Target)
			o.is(enabled, r.Enabled)
			o.reading(failures, r.Failures.Float)
			o.reading(synced, r.LastSync.NonZero())
			o.reading(tried, r.LastTry.NonZero())
			o.reading(next, r.NextSync.NonZero())
			o.reading(duration, r.Duration.Float)
		}
	})
}

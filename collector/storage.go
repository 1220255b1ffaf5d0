package collector

import (
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func storageMetrics(c *expo.Catalog) fill {
	storage := c.Subject("pve_cluster", "pve_host", "storage")
	var (
		info     = storage.Gauge("storage_info", "A storage that is enabled on a host. A shared one appears once for each host.", "kind", "shared", "content")
		active   = storage.Gauge("storage_active", "Whether the host can use the storage. No series while the host is down or silent.")
		capacity = storage.Gauge("storage_capacity_bytes", "Size of the storage.")
		used     = storage.Gauge("storage_usage_bytes", "Space in use on the storage.")
		sampled  = storage.Gauge("storage_sample_timestamp_seconds", "When the storage's statistics were last written.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Storages {
			s := &c.Storages[i]
			shared := ""
			if s.Shared != maybe.Unknown {
				shared = strconv.FormatBool(s.Shared == maybe.Yes)
			}
			o := storage.Of(w, name, s.Host, s.Name)
			o.Set(info, 1, s.Kind, shared, strings.Join(s.Content, ";"))
			o.Reading(active, s.Active.Float())
			o.Reading(capacity, s.Total)
			o.Reading(used, s.Used)
			o.Reading(sampled, s.SampleTime)
		}
	})
}

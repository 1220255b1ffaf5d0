package collector

import (
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func storageMetrics(c *catalog) fill {
	storage := c.subject("pve_cluster", "pve_host", "storage")
	var (
		info     = storage.gauge("storage_info", "A storage that is enabled on a host. A shared one appears once for each host.", "kind", "shared", "content")
		active   = storage.gauge("storage_active", "Whether the host can use the storage. No series while the host is down or silent.")
		capacity = storage.gauge("storage_capacity_bytes", "Size of the storage.")
		used     = storage.gauge("storage_usage_bytes", "Space in use on the storage.")
		sampled  = storage.gauge("storage_sample_timestamp_seconds", "When the storage's statistics were last written.")
	)
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		for i := range c.Storages {
			s := &c.Storages[i]
			shared := ""
			if s.Shared != maybe.Unknown {
				shared = strconv.FormatBool(s.Shared == maybe.Yes)
			}
			o := storage.of(w, name, s.Host, s.Name)
			o.set(info, 1, s.Kind, shared, strings.Join(s.Content, ";"))
			o.reading(active, s.Active.Float())
			o.reading(capacity, s.Total)
			o.reading(used, s.Used)
			o.reading(sampled, s.SampleTime)
		}
	})
}

package collector

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// compatResources covers what prometheus-pve-exporter takes from /cluster/resources.
func compatResources(id *expo.Subject, up *expo.Metric) func(*expo.Writer, *proxmox.Cluster) {
	var (
		hostInfo    = id.Gauge("node_info", "A host.", "level", "name", "nodeid")
		guestInfo   = id.Gauge("guest_info", "A VM or container.", "node", "name", "type", "template", "tags")
		storageInfo = id.Gauge("storage_info", "A storage on a host.", "node", "storage", "plugintype", "content")
		shared      = id.Gauge("storage_shared", "Whether the storage is shared between hosts.")
		haState     = id.Gauge("ha_state", "1 for the HA state of the host or guest.", "state")
		lock        = id.Gauge("lock_state", "1 for the lock on the guest's config.", "state")
		uptime      = id.Gauge("uptime_seconds", "Time since the host or guest started.")
		cpu         = id.Gauge("cpu_usage_ratio", "Share of the CPUs in use.")
		cpus        = id.Gauge("cpu_usage_limit", "CPUs of the host or guest.")
		memory      = id.Gauge("memory_size_bytes", "Memory of the host or guest.")
		memoryUsed  = id.Gauge("memory_usage_bytes", "Memory in use.")
		disk        = id.Gauge("disk_size_bytes", "Size of the storage, boot disk or root file system.")
		diskUsed    = id.Gauge("disk_usage_bytes", "Space in use. Always 0 for a VM.")
		traffic     = [4][2]*expo.Metric{
			{id.Counter("network_receive_bytes_total", "Traffic that the guest received."), id.Gauge("network_receive_bytes", "Older name of pve_network_receive_bytes_total.")},
			{id.Counter("network_transmit_bytes_total", "Traffic that the guest sent."), id.Gauge("network_transmit_bytes", "Older name of pve_network_transmit_bytes_total.")},
			{id.Counter("disk_read_bytes_total", "Data that the guest read."), id.Gauge("disk_read_bytes", "Older name of pve_disk_read_bytes_total.")},
			{id.Counter("disk_written_bytes_total", "Data that the guest wrote."), id.Gauge("disk_write_bytes", "Older name of pve_disk_written_bytes_total.")},
		}
	)
	// Dashboards divide usage by size, so whatever has a size has a usage.
	usage := func(o *expo.Object, u *proxmox.Usage) {
		zero := maybe.Of(0).If(u.CPUs.Known())
		o.Reading(uptime, u.Uptime.Or(zero))
		o.Reading(cpu, u.CPURatio.Or(zero))
		o.Reading(cpus, u.CPUs)
		o.Reading(memory, u.MemoryTotal)
		o.Reading(memoryUsed, u.MemoryUsed.Or(zero))
		o.Reading(disk, u.DiskTotal)
		o.Reading(diskUsed, u.DiskUsed.Or(zero).If(u.DiskTotal.Known()))
	}
	return func(w *expo.Writer, c *proxmox.Cluster) {
		for i := range c.Hosts {
			h := &c.Hosts[i]
			o := id.Of(w, "node/"+h.Name)
			o.Is(up, h.State == proxmox.Online)
			o.Set(hostInfo, 1, h.Level, h.Name, strconv.Itoa(h.ID))
			usage(&o, &h.Stats.Usage)
			if c.HA != nil {
				o.OneOf(haState, h.HAState, "online", "maintenance", "unknown", "fence", "gone")
			}
		}
		pools := map[string]*proxmox.Usage{}
		for i := range c.Guests {
			g, s := &c.Guests[i], &c.Guests[i].Stats
			o := id.Of(w, guestID(g))
			o.Is(up, g.State == proxmox.Running)
			o.Set(guestInfo, 1, g.Host, g.Name, g.Kind, digit(g.Template), g.Tags)
			usage(&o, &s.Usage)
			for j, value := range [...]maybe.Float{s.NetReceived, s.NetSent, s.DiskRead, s.DiskWritten} {
				// Dashboard 10347 drops a guest that lacks one of these.
				value = value.Or(maybe.Of(0).If(g.State != proxmox.Unknown))
				o.Reading(traffic[j][0], value)
				o.Reading(traffic[j][1], value)
			}
			o.OneOf(lock, g.Lock, "backup", "clone", "create", "migrate", "rollback", "snapshot", "snapshot-delete", "suspended", "suspending")
			if c.HA != nil {
				o.OneOf(haState, cmp.Or(g.HAState, g.HARequested),
					"stopped", "request_stop", "request_start", "request_start_balance", "started", "fence", "recovery", "migrate", "relocate", "freeze", "error")
			}
			if g.Pool != "" && s.Uptime.Value() > 0 {
				pools[g.Pool] = addToPool(pools[g.Pool], &s.Usage)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(pools)) {
			o := id.Of(w, "/pool/"+name)
			usage(&o, pools[name])
		}
		for i := range c.Storages {
			s := &c.Storages[i]
			o := id.Of(w, "storage/"+s.Host+"/"+s.Name)
			o.Is(up, s.Active == maybe.Yes)
			o.Set(storageInfo, 1, s.Host, s.Name, s.Kind, strings.Join(s.Content, ","))
			o.Reading(shared, s.Shared.Float())
			o.Reading(disk, s.Total)
			o.Reading(diskUsed, s.Used)
		}
	}
}

// addToPool sums up a pool's running guests, as Proxmox does for its pool rows.
func addToPool(pool, guest *proxmox.Usage) *proxmox.Usage {
	if pool == nil {
		pool = &proxmox.Usage{}
	}
	cores := pool.CoresUsed().Value() + guest.CoresUsed().Value()
	pool.Uptime = maybe.Of(max(pool.Uptime.Value(), guest.Uptime.Value()))
	pool.CPUs = maybe.Of(pool.CPUs.Value() + guest.CPUs.Value())
	pool.CPURatio = maybe.Of(cores).Div(pool.CPUs)
	pool.MemoryTotal = maybe.Of(pool.MemoryTotal.Value() + guest.MemoryTotal.Value())
	pool.MemoryUsed = maybe.Of(pool.MemoryUsed.Value() + guest.MemoryUsed.Value())
	return pool
}

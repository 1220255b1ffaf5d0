package collector

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// compatResources covers what prometheus-pve-exporter takes from /cluster/resources.
func compatResources(id *subject, up *metric) func(*writer, *proxmox.Cluster) {
	var (
		hostInfo    = id.gauge("node_info", "A host.", "level", "name", "nodeid")
		guestInfo   = id.gauge("guest_info", "A VM or container.", "node", "name", "type", "template", "tags")
		storageInfo = id.gauge("storage_info", "A storage on a host.", "node", "storage", "plugintype", "content")
		shared      = id.gauge("storage_shared", "Whether the storage is shared between hosts.")
		haState     = id.gauge("ha_state", "1 for the HA state of the host or guest.", "state")
		lock        = id.gauge("lock_state", "1 for the lock on the guest's config.", "state")
		uptime      = id.gauge("uptime_seconds", "Time since the host or guest started.")
		cpu         = id.gauge("cpu_usage_ratio", "Share of the CPUs in use.")
		cpus        = id.gauge("cpu_usage_limit", "CPUs of the host or guest.")
		memory      = id.gauge("memory_size_bytes", "Memory of the host or guest.")
		memoryUsed  = id.gauge("memory_usage_bytes", "Memory in use.")
		disk        = id.gauge("disk_size_bytes", "Size of the storage, boot disk or root file system.")
		diskUsed    = id.gauge("disk_usage_bytes", "Space in use. Always 0 for a VM.")
		traffic     = [4][2]*metric{
			{id.counter("network_receive_bytes_total", "Traffic that the guest received."), id.gauge("network_receive_bytes", "Older name of pve_network_receive_bytes_total.")},
			{id.counter("network_transmit_bytes_total", "Traffic that the guest sent."), id.gauge("network_transmit_bytes", "Older name of pve_network_transmit_bytes_total.")},
			{id.counter("disk_read_bytes_total", "Data that the guest read."), id.gauge("disk_read_bytes", "Older name of pve_disk_read_bytes_total.")},
			{id.counter("disk_written_bytes_total", "Data that the guest wrote."), id.gauge("disk_write_bytes", "Older name of pve_disk_written_bytes_total.")},
		}
	)
	// Dashboards divide usage by size, so whatever has a size has a usage.
	usage := func(o *object, u *proxmox.Usage) {
		zero := maybe.Of(0).If(u.CPUs.Known)
		o.reading(uptime, u.Uptime.Or(zero))
		o.reading(cpu, u.CPURatio.Or(zero))
		o.reading(cpus, u.CPUs)
		o.reading(memory, u.MemoryTotal)
		o.reading(memoryUsed, u.MemoryUsed.Or(zero))
		o.reading(disk, u.DiskTotal)
		o.reading(diskUsed, u.DiskUsed.Or(zero).If(u.DiskTotal.Known))
	}
	return func(w *writer, c *proxmox.Cluster) {
		for i := range c.Hosts {
			h := &c.Hosts[i]
			o := id.of(w, "node/"+h.Name)
			o.is(up, h.State == proxmox.Online)
			o.set(hostInfo, 1, h.Level, h.Name, strconv.Itoa(h.ID))
			usage(&o, &h.Stats.Usage)
			if c.HA != nil {
				o.oneOf(haState, h.HAState, "online", "maintenance", "unknown", "fence", "gone")
			}
		}
		pools := map[string]*proxmox.Usage{}
		for i := range c.Guests {
			g, s := &c.Guests[i], &c.Guests[i].Stats
			o := id.of(w, guestID(g))
			o.is(up, g.State == proxmox.Running)
			o.set(guestInfo, 1, g.Host, g.Name, g.Kind, digit(g.Template), g.Tags)
			usage(&o, &s.Usage)
			for j, value := range [...]maybe.Float{s.NetReceived, s.NetSent, s.DiskRead, s.DiskWritten} {
				value = value.Or(maybe.Of(0).If(g.State == proxmox.Stopped))
				o.reading(traffic[j][0], value)
				o.reading(traffic[j][1], value)
			}
			o.oneOf(lock, g.Lock, "backup", "clone", "create", "migrate", "rollback", "snapshot", "snapshot-delete", "suspended", "suspending")
			if c.HA != nil {
				o.oneOf(haState, cmp.Or(g.HAState, g.HARequested),
					"stopped", "request_stop", "request_start", "request_start_balance", "started", "fence", "recovery", "migrate", "relocate", "freeze", "error")
			}
			if g.Pool != "" && s.Uptime.Value > 0 {
				pools[g.Pool] = addToPool(pools[g.Pool], &s.Usage)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(pools)) {
			o := id.of(w, "/pool/"+name)
			usage(&o, pools[name])
		}
		for i := range c.Storages {
			s := &c.Storages[i]
			o := id.of(w, "storage/"+s.Host+"/"+s.Name)
			o.is(up, s.Active == maybe.Yes)
			o.set(storageInfo, 1, s.Host, s.Name, s.Kind, strings.Join(s.Content, ","))
			o.reading(shared, s.Shared.Float())
			o.reading(disk, s.Total)
			o.reading(diskUsed, s.Used)
		}
	}
}

// addToPool sums up a pool's running guests, as Proxmox does for its pool rows.
func addToPool(pool, guest *proxmox.Usage) *proxmox.Usage {
	if pool == nil {
		pool = &proxmox.Usage{}
	}
	cores := pool.CoresUsed().Value + guest.CoresUsed().Value
	pool.Uptime = maybe.Of(max(pool.Uptime.Value, guest.Uptime.Value))
	pool.CPUs = maybe.Of(pool.CPUs.Value + guest.CPUs.Value)
	pool.CPURatio = maybe.Of(cores).Div(pool.CPUs)
	pool.MemoryTotal = maybe.Of(pool.MemoryTotal.Value + guest.MemoryTotal.Value)
	pool.MemoryUsed = maybe.Of(pool.MemoryUsed.Value + guest.MemoryUsed.Value)
	return pool
}

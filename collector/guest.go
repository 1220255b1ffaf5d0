package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func guestMetrics(c *expo.Catalog) fill {
	cluster, guest := c.Subject("pve_cluster"), c.Subject("pve_cluster", "vmid")
	var (
		pending = cluster.Gauge("cluster_guest_configs_pending", "Guests whose config has not been looked up yet.")

		info       = guest.Gauge("guest_info", "A VM or container. It keeps its last known name while its host is down.", "name", "kind", "pve_host", "template", "pool", "tags")
		state      = guest.Gauge("guest_state", "Always 1. The label state is the guest's state in Proxmox, or unknown.", "state")
		running    = guest.Gauge("guest_running", "Whether the guest's state is running. No series if it is unknown, or for a template.")
		expected   = guest.Gauge("guest_expected_running", "Whether the guest should run: HA's requested state, else onboot. No series for a template.")
		sampled    = guest.Gauge("guest_sample_timestamp_seconds", "When the guest's statistics were last written.")
		started    = guest.Gauge("guest_start_timestamp_seconds", "When the guest's process started.")
		cpus       = guest.Gauge("guest_cpu_capacity_cores", "CPUs of the guest. A container's can be fractional.")
		cpuUsed    = guest.Gauge("guest_cpu_usage_cores", "CPUs in use, over about 10 seconds. It can exceed the capacity.")
		memory     = guest.Gauge("guest_memory_capacity_bytes", "Memory that the guest may use.")
		memoryUsed = guest.Gauge("guest_memory_usage_bytes",
			"Memory in use, as Proxmox shows it. A healthy VM often exceeds its capacity, so alert on pressure instead.")
		onHost    = guest.Gauge("guest_memory_host_usage_bytes", "Memory that the VM's process takes on its host. PVE 9 and later.")
		disk      = guest.Gauge("guest_disk_capacity_bytes", "Size of the boot disk or root file system.")
		diskUsed  = guest.Gauge("guest_disk_usage_bytes", "Space in use on a running container's root file system.")
		received  = guest.Counter("guest_network_receive_bytes_total", "Traffic received since the guest's process started.")
		sent      = guest.Counter("guest_network_transmit_bytes_total", "Traffic sent since the guest's process started.")
		read      = guest.Counter("guest_disk_read_bytes_total", "Data read since the guest's process started.")
		written   = guest.Counter("guest_disk_written_bytes_total", "Data written since the guest's process started.")
		pressure  = guest.Gauge("guest_pressure_ratio", "Share of time in which some or all of the guest's tasks were stalled, seen from the host. PVE 9 and later.", "resource", "stall")
		lock      = guest.Gauge("guest_lock", "1, with the lock on the guest's config. No series without one.", "lock")
		onBoot    = guest.Gauge("guest_onboot", "Whether the guest starts with its host.")
		protected = guest.Gauge("guest_protected", "Whether the guest is protected from removal.")
		floor     = guest.Gauge("guest_memory_balloon_floor_bytes", "Memory below which ballooning does not go. No series without a floor.")
		snapshots = guest.Gauge("guest_snapshots", "Snapshots of the guest.")
		oldest    = guest.Gauge("guest_oldest_snapshot_timestamp_seconds", "When the guest's oldest snapshot was taken.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		unread := 0.0
		sortedTags := map[string]string{} // many guests have the same
		for i := range c.Guests {
			g, s := &c.Guests[i], &c.Guests[i].Stats
			tags, known := sortedTags[g.Tags]
			if !known {
				tags = g.SortedTags()
				sortedTags[g.Tags] = tags
			}
			o := guest.Of(w, name, strconv.Itoa(g.VMID))
			o.Set(info, 1, g.Name, g.Kind, g.Host, strconv.FormatBool(g.Template), g.Pool, tags)
			o.Named(state, g.State)
			o.Reading(running, g.Running().Float())
			o.Reading(expected, g.Expected.Float())
			o.Reading(sampled, g.SampleTime)
			o.Reading(started, s.Started)
			o.Reading(cpus, s.CPUs)
			o.Reading(cpuUsed, s.CoresUsed())
			o.Reading(memory, s.MemoryTotal)
			o.Reading(memoryUsed, s.MemoryUsed)
			o.Reading(onHost, s.MemoryOnHost)
			o.Reading(disk, s.DiskTotal)
			o.Reading(diskUsed, s.DiskUsed)
			o.Reading(received, s.NetReceived)
			o.Reading(sent, s.NetSent)
			o.Reading(read, s.DiskRead)
			o.Reading(written, s.DiskWritten)
			writePressure(&o, pressure, &s.Pressure)
			o.Named(lock, g.Lock)
			o.Reading(snapshots, g.Snapshots.Count)
			o.Reading(oldest, g.Snapshots.Oldest)
			if g.Config != nil {
				o.Is(onBoot, g.Config.OnBoot == maybe.Yes)
				o.Is(protected, g.Config.Protection)
				o.Reading(floor, g.Config.Balloon)
			} else if g.ConfigState == proxmox.ConfigPending {
				unread++
			}
		}
		o := cluster.Of(w, name)
		o.Set(pending, unread)
	})
}

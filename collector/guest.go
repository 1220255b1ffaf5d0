package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func guestMetrics(c *catalog) fill {
	cluster, guest := c.subject("pve_cluster"), c.subject("pve_cluster", "vmid")
	var (
		pending = cluster.gauge("cluster_guest_configs_pending", "Guests whose config has not been looked up yet.")

		info       = guest.gauge("guest_info", "A VM or container. It keeps its last known name while its host is down.", "name", "kind", "pve_host", "template", "pool", "tags")
		state      = guest.gauge("guest_state", "1, with Proxmox's word for the guest's state, or unknown.", "state")
		running    = guest.gauge("guest_running", "Whether the guest's state is running. No series if it is unknown, or for a template.")
		expected   = guest.gauge("guest_expected_running", "Whether the guest should run: HA's requested state, else onboot. No series for a template.")
		sampled    = guest.gauge("guest_sample_timestamp_seconds", "When the guest's statistics were last written.")
		started    = guest.gauge("guest_start_timestamp_seconds", "When the guest's process started.")
		cpus       = guest.gauge("guest_cpu_capacity_cores", "CPUs of the guest. A container's can be fractional.")
		cpuUsed    = guest.gauge("guest_cpu_usage_cores", "CPUs in use, over about 10 seconds. It can pass the capacity.")
		memory     = guest.gauge("guest_memory_capacity_bytes", "Memory that the guest may use.")
		memoryUsed = guest.gauge("guest_memory_usage_bytes", "Memory in use, as Proxmox shows it. A healthy VM often passes its capacity, so alert on pressure.")
		onHost     = guest.gauge("guest_memory_host_usage_bytes", "Memory that the VM's process takes on its host. PVE 9 and later.")
		disk       = guest.gauge("guest_disk_capacity_bytes", "Size of the boot disk or root file system.")
		diskUsed   = guest.gauge("guest_disk_usage_bytes", "Space in use on a running container's root file system.")
		received   = guest.counter("guest_network_receive_bytes_total", "Traffic received since the guest's process started.")
		sent       = guest.counter("guest_network_transmit_bytes_total", "Traffic sent since the guest's process started.")
		read       = guest.counter("guest_disk_read_bytes_total", "Data read since the guest's process started.")
		written    = guest.counter("guest_disk_written_bytes_total", "Data written since the guest's process started.")
		pressure   = guest.gauge("guest_pressure_ratio", "Share of time in which some or all of the guest's tasks were stalled, seen from the host. PVE 9 and later.", "resource", "stall")
		lock       = guest.gauge("guest_lock", "1, with the lock on the guest's config. No series without one.", "lock")
		onBoot     = guest.gauge("guest_onboot", "Whether the guest starts with its host.")
		protected  = guest.gauge("guest_protected", "Whether the guest is protected from removal.")
		floor      = guest.gauge("guest_memory_balloon_floor_bytes", "Memory below which ballooning does not go. No series without a floor.")
		snapshots  = guest.gauge("guest_snapshots", "Snapshots of the guest.")
		oldest     = guest.gauge("guest_oldest_snapshot_timestamp_seconds", "When the guest's oldest snapshot was taken.")
	)
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		unread := 0.0
		for i := range c.Guests {
			g, s := &c.Guests[i], &c.Guests[i].Stats
			o := guest.of(w, name, strconv.Itoa(g.VMID))
			o.set(info, 1, g.Name, g.Kind, g.Host, strconv.FormatBool(g.Template), g.Pool, g.SortedTags())
			o.named(state, g.State)
			o.reading(running, g.Running().Float())
			o.reading(expected, g.Expected.Float())
			o.reading(sampled, g.SampleTime)
			o.reading(started, s.Started)
			o.reading(cpus, s.CPUs)
			o.reading(cpuUsed, s.CoresUsed())
			o.reading(memory, s.MemoryTotal)
			o.reading(memoryUsed, s.MemoryUsed)
			o.reading(onHost, s.MemoryOnHost)
			o.reading(disk, s.DiskTotal)
			o.reading(diskUsed, s.DiskUsed)
			o.reading(received, s.NetReceived)
			o.reading(sent, s.NetSent)
			o.reading(read, s.DiskRead)
			o.reading(written, s.DiskWritten)
			o.pressure(pressure, &s.Pressure)
			o.named(lock, g.Lock)
			o.reading(snapshots, g.Snapshots.Count)
			o.reading(oldest, g.Snapshots.Oldest)
			if g.Config != nil {
				o.is(onBoot, g.Config.OnBoot == maybe.Yes)
				o.is(protected, g.Config.Protection)
				o.reading(floor, g.Config.Balloon)
			} else if g.ConfigState == proxmox.ConfigPending {
				unread++
			}
		}
		o := cluster.of(w, name)
		o.set(pending, unread)
	})
}

package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func healthCollectors() []collector {
	return []collector{
		{name: "ceph", help: "the health of Ceph; API only", declare: cephMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartCeph}},
		{
			name: "system", help: "updates, certificates, services, clocks and pools of hosts; API only, but for certificates", declare: systemMetrics,
			proxmox: []string{
				proxmox.PartStatus, proxmox.PartPackages, proxmox.PartCertificates, proxmox.PartServices,
				proxmox.PartClock, proxmox.PartZFS, proxmox.PartThinPools,
			},
		},
		{
			name: "disk", help: "SMART health and wear, which wakes disks; API only", off: true, declare: diskMetrics,
			proxmox: []string{proxmox.PartStatus, proxmox.PartDisks},
		},
		{
			name: "agent", help: "file systems inside VMs, from the guest agent; API of PVE 9 only", off: true, declare: agentMetrics,
			proxmox: []string{proxmox.PartStatus, proxmox.PartConfig, proxmox.PartAgent},
		},
	}
}

func systemMetrics(c *expo.Catalog) fill {
	host := c.Subject("pve_cluster", "pve_host")
	var (
		reboot      = host.Gauge("host_reboot_required", "Whether a newer kernel is installed than the one that runs. A pinned kernel is not seen.")
		updates     = host.Gauge("host_updates_pending", "Packages of `pveversion -v` that have an update, as of the host's last `apt update`.")
		certificate = host.Gauge("host_certificate_expiry_timestamp_seconds", "When the certificate expires.", "file")
		service     = host.Gauge("host_service_running", "Whether a service that the host needs is running. No series if it is disabled, masked or not installed.", "service")
		clock       = host.Gauge("host_clock_offset_seconds",
			"The host's clock minus the exporter's. The true offset can be larger, and one under a second may read 0.")
		zfsState    = host.Gauge("host_zfs_pool_state", "1, with the state of the ZFS pool, such as online, degraded or suspended.", "zpool", "state")
		zfsDevices  = host.Gauge("host_zfs_pool_devices_with_errors", "Devices of the pool with read, write or checksum errors since the last `zpool clear`.", "zpool")
		zfsData     = host.Gauge("host_zfs_pool_data_errors", "Errors in the pool's data that ZFS could not repair.", "zpool")
		zfsAbnormal = host.Gauge("host_zfs_pool_abnormal_devices",
			"Disks of the pool that are not online, and spares that are in use or lost.", "zpool")
		thin = host.Gauge("host_thin_pool_metadata_usage_ratio", "Share of an LVM thin pool's metadata that is in use.", "thin_pool")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Hosts {
			o, s := host.Of(w, name, c.Hosts[i].Name), &c.Hosts[i].System
			o.Reading(reboot, s.RebootRequired.Float())
			o.Reading(updates, s.UpdatesPending)
			o.Reading(clock, s.ClockOffset)
			for _, cert := range s.Certificates {
				o.Set(certificate, cert.Expiry, cert.File)
			}
			for _, unit := range s.Services {
				o.Is(service, unit.Running, unit.Name)
			}
			for _, pool := range s.ZFSPools {
				o.Named(zfsState, pool.Name, pool.State)
				o.Reading(zfsDevices, pool.DevicesWithErrors, pool.Name)
				o.Reading(zfsData, pool.DataErrors, pool.Name)
				if pool.AbnormalDevices != nil {
					o.Set(zfsAbnormal, float64(len(pool.AbnormalDevices)), pool.Name)
				}
			}
			for _, pool := range s.ThinPools {
				o.Reading(thin, pool.MetadataRatio, pool.Name)
			}
		}
	})
}

func diskMetrics(c *expo.Catalog) fill {
	disk := c.Subject("pve_cluster", "pve_host", "device")
	var (
		healthy = disk.Gauge("host_disk_healthy", "Whether the disk passes its own SMART check. No series if it gives no answer.")
		life    = disk.Gauge("host_disk_life_left_ratio", "Share of an SSD's rated endurance that is left. It can be negative.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Hosts {
			for _, d := range c.Hosts[i].System.Disks {
				o := disk.Of(w, name, c.Hosts[i].Name, d.Device)
				o.Reading(healthy, d.Healthy.Float())
				o.Reading(life, d.LifeLeft)
			}
		}
	})
}

func agentMetrics(c *expo.Catalog) fill {
	guest := c.Subject("pve_cluster", "vmid")
	var (
		up       = guest.Gauge("guest_agent_up", "Whether the VM's agent listed its file systems. Only for a VM that has the agent on, runs and is not locked.")
		capacity = guest.Gauge("guest_filesystem_capacity_bytes", "Size of a file system in the VM, as its agent gives it.", "mountpoint")
		usage    = guest.Gauge("guest_filesystem_usage_bytes", "Space in use on the file system.", "mountpoint")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Guests {
			g := &c.Guests[i]
			o := guest.Of(w, name, strconv.Itoa(g.VMID))
			o.Reading(up, g.Agent.Up.Float())
			for _, f := range g.Agent.Filesystems {
				o.Set(capacity, f.Total, f.Mountpoint)
				o.Set(usage, f.Used, f.Mountpoint)
			}
		}
	})
}

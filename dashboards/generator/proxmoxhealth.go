package generator

import "fmt"

func healthFigures() []panel {
	return []panel{
		backupsFailed(),
		backupsOverdue(),
		figure("Ceph", "Ceph's own health.", verdict("not ok", "ok"),
			proxmox.gauge("pve_cluster", "ceph_health", `status="ok"`)).orElse(needsCeph),
		figure("ZFS pools not online", "Pools that have lost a device.", faults(), zeros("("+zfsOnline(proxmox)+")")).orElse(needsZFS),
		figure("Hosts to reboot", "Hosts with a newer kernel than they run.", chores(), sum(hostGauge("host_reboot_required"))).orElse(needsAPI),
		figure("First certificate expires", "Of the hosts' certificates and the cluster's CA.", certificateLife(),
			firstCertificate(proxmox, "pve_cluster")).orElse("No certificate is read"),
	}
}

const (
	needsCeph = "Needs Ceph and the API"
	needsZFS  = "Needs ZFS and the API"
)

// firstCertificate is the time that the first certificate to expire has left.
func firstCertificate(s scope, key string) string {
	return by("min", key, s.gauge("pve_cluster, pve_host, file", "host_certificate_expiry_timestamp_seconds")) + " - time()"
}

func certificateLife() format { return duration().colored("red").from(10*86400, "green") }

func zfsOnline(s scope) string {
	const key = "pve_host, zpool"
	return s.gauge(key, "host_zfs_pool_state", `state="online"`) + " or 0 * " + s.gauge(key, "host_zfs_pool_state")
}

func hostHealthList(s scope) panel {
	clock := fmt.Sprintf("min by (pve_host) (abs(%s)) <= bool 5", s.series("host_clock_offset_seconds"))
	return list("Health of hosts", "All but the certificates need the API. Updates are those of Proxmox's own packages.",
		[]string{"pve_host"},
		column{"Reboot required", yesOrNo().colored("green").from(1, "orange"), s.gauge("pve_host", "host_reboot_required")},
		column{"Updates", chores(), s.gauge("pve_host", "host_updates_pending")},
		column{"Services down", faults(), by("sum", "pve_host", "1 - "+s.gauge("pve_host, service", "host_service_running"))},
		column{"Clock within 5 s", verdict("no", "yes"), clock},
		column{"First certificate expires", certificateLife(), firstCertificate(s, "pve_host")},
		column{"Thin pool metadata", fullness(), s.gauge("pve_host", "host_thin_pool_metadata_usage_ratio")},
		column{"Ceph OSDs down", faults(), s.gauge("pve_host", "ceph_osds", `state="down"`, `pve_host!=""`)},
	).sized(24, 7).orElse(needsAPI)
}

func zfsList(s scope) panel {
	const key = "pve_host, zpool"
	return list("ZFS pools", "A pool can be online and have errors.",
		[]string{"pve_host", "zpool"},
		column{"Online", verdict("no", "yes"), zfsOnline(s)},
		column{"Devices out", faults(), s.gauge(key, "host_zfs_pool_abnormal_devices")},
		column{"Devices with errors", faults(), s.gauge(key, "host_zfs_pool_devices_with_errors")},
		column{"Data errors", faults(), s.gauge(key, "host_zfs_pool_data_errors")},
	).sized(12, 7).orElse(needsZFS)
}

func diskList(s scope) panel {
	const key = "pve_host, device"
	return list("Disks", "Each disk's own SMART check, and how much of an SSD's rated life is left.",
		[]string{"pve_host", "device"},
		column{"SMART", verdict("failed", "passed"), s.gauge(key, "host_disk_healthy")},
		column{"Life left", ratio().colored("orange").from(0.11, "green"), s.gauge(key, "host_disk_life_left_ratio")},
	).sized(12, 7).orElse("Needs --collector.disk and the API")
}

func cephPanels() []panel {
	return []panel{
		list("Ceph's checks", "Health checks that are raised and not muted.", []string{"check", "severity"},
			labelsOf(proxmox.gauge("check, severity", "ceph_check"))).sized(12, 8).orElse("None, or Ceph is not read"),
		graph("Placement groups", "A host can go only while all are clean. Inactive ones serve no I/O.", number(),
			line{"{{state}}", proxmox.gauge("state", "ceph_placement_groups")}).orElse(needsCeph),
	}
}

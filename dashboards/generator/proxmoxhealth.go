package generator

// since shows a timestamp as the time from now.
func since(title, expr string) column {
	return column{title, format{unit: "dateTimeFromNow"}, "1000 * " + expr}
}

// chores is a count of things to see to in working hours.
func chores() format { return number().colored("green").from(1, "orange") }

// needsBackup leaves out the guests with the no-backup tag.
func needsBackup(expr string) string {
	return expr + " unless on (vmid) " + guestGauge("guest_backup_expected") + " == 0"
}

func healthFigures() []panel {
	return []panel{
		figure("Backups failed", "Guests whose last backup failed. Needs the API.", faults(), zeros("("+needsBackup(guestGauge("guest_backup_last_run_success"))+")")),
		figure("Backups overdue", "Guests that have missed a run of their job's schedule. Needs the API.", faults(), sum(needsBackup(guestGauge("guest_backup_overdue")))),
		figure("Ceph", "Ceph's own health. Unknown without Ceph, and without the API.", verdict("not ok", "ok"), proxmox.gauge("pve_cluster", "ceph_health", `status="ok"`)),
		figure("ZFS pools not online", "Pools that have lost a device. Unknown without ZFS, and without the API.", faults(), zeros("("+zfsOnline()+")")),
		figure("Hosts to reboot", "Hosts with a newer kernel than they run. Needs the API.", chores(), sum(hostGauge("host_reboot_required"))),
		figure("First certificate expires", "Of the hosts' certificates and the cluster's CA.", certificateLife(), by("min", "pve_cluster", certificateEnds())+" - time()"),
	}
}

func certificateEnds() string {
	return proxmox.gauge("pve_cluster, pve_host, file", "host_certificate_expiry_timestamp_seconds")
}

func certificateLife() format { return duration().colored("red").from(10*86400, "green") }

func zfsOnline() string {
	const key = "pve_host, zpool"
	return proxmox.gauge(key, "host_zfs_pool_state", `state="online"`) + " or 0 * " + proxmox.gauge(key, "host_zfs_pool_state")
}

func backupList() panel {
	return list("Backups", "From the hosts' backup tasks, which need the API. A good task does not prove that the backup still exists. "+
		"An empty cell under Last good is a guest with none in the known history.",
		[]string{"name", "pve_host", "vmid"},
		labelsOf(needsBackup(proxmox.newest("vmid", "name, pve_host", "guest_info", `template="false"`))),
		column{"In a job", verdict("no", "yes"), needsBackup(guestGauge("guest_backup_scheduled"))},
		column{"Last run", verdict("failed", "worked"), needsBackup(guestGauge("guest_backup_last_run_success"))},
		column{"On time", verdict("no", "yes"), needsBackup("1 - " + guestGauge("guest_backup_overdue"))},
		since("Last good", needsBackup(guestGauge("guest_backup_last_success_timestamp_seconds"))),
		since("Due", needsBackup(guestGauge("guest_backup_due_timestamp_seconds"))),
		column{"Disks left out", chores(), needsBackup(guestGauge("guest_backup_excluded_disks"))},
	).sized(24, 10)
}

func hostHealthList() panel {
	return list("Health of hosts", "All but the certificates need the API. Updates are those of Proxmox's own packages.",
		[]string{"pve_host"},
		column{"Reboot required", yesOrNo().colored("green").from(1, "orange"), hostGauge("host_reboot_required")},
		column{"Updates", chores(), hostGauge("host_updates_pending")},
		column{"Services down", faults(), by("sum", "pve_host", "1 - "+proxmox.gauge("pve_host, service", "host_service_running"))},
		column{"Clock within 5 s", verdict("no", "yes"), by("min", "pve_host", "abs("+proxmox.series("host_clock_offset_seconds")+")") + " <= bool 5"},
		column{"First certificate expires", certificateLife(), by("min", "pve_host", certificateEnds()) + " - time()"},
		column{"Thin pool metadata", fullness(), hostGauge("host_thin_pool_metadata_usage_ratio")},
		column{"Ceph OSDs down", faults(), hostGauge("ceph_osds", `state="down"`, `pve_host!=""`)},
	).sized(24, 7)
}

func zfsList() panel {
	const key = "pve_host, zpool"
	return list("ZFS pools", "A pool can be online and have errors. Needs the API.",
		[]string{"pve_host", "zpool"},
		column{"Online", verdict("no", "yes"), zfsOnline()},
		column{"Devices with errors", faults(), proxmox.gauge(key, "host_zfs_pool_devices_with_errors")},
		column{"Data errors", faults(), proxmox.gauge(key, "host_zfs_pool_data_errors")},
	).sized(24, 6)
}

func cephPanels() []panel {
	return []panel{
		list("Ceph's checks", "Health checks that are raised and not muted. Needs the API.", []string{"check", "severity"},
			labelsOf(proxmox.gauge("check, severity", "ceph_check"))).sized(12, 8),
		graph("Placement groups", "A host can go only while all are clean. Inactive ones serve no I/O.", number(),
			line{"{{state}}", proxmox.gauge("state", "ceph_placement_groups")}),
	}
}

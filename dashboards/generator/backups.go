package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func backupsBoard() Board {
	return Board{
		Name: "backups", title: "Backups", whyEmpty: noProxmox,
		variables: []*dashboard.QueryVariableBuilder{
			pveClusterVariable(), several(variable("pbs_server", "Backup server", "pvestack_source_up")),
		},
		rows: []row{
			{"Is every guest backed up?", []panel{
				guestsWithoutBackup().sized(8, 3), backupsFailed().sized(8, 3), backupsOverdue().sized(8, 3), backupList(proxmox).sized(24, 12),
			}},
			{"On each storage", []panel{backupsByStorage(proxmox).sized(24, 12)}},
			{"Proxmox Backup Server", allOrElse("No backup server is read", datastoreList(), datastoreGraph(), backupJobList())},
		},
	}
}

// needsBackup leaves out the guests with the no-backup tag.
func needsBackup(expr string) string {
	return "(" + expr + " unless on (vmid) " + guestGauge("guest_backup_expected") + " == 0)"
}

func guestsWithoutBackup() panel {
	return figure("Guests without backup", "Guests that no working backup job covers, and that lack the no-backup tag.", chores(),
		zeros(needsBackup(guestGauge("guest_backup_scheduled")))).orElse(nothingToList)
}

func backupsFailed() panel {
	return figure("Backups failed", "Guests whose last backup failed.", faults(),
		zeros(needsBackup(guestGauge("guest_backup_last_run_success")))).orElse("Needs the API and a backup")
}

func backupsOverdue() panel {
	return figure("Backups overdue", "Guests that have missed a run of their job's schedule.", faults(),
		sum(needsBackup(guestGauge("guest_backup_overdue")))).orElse("Needs the API and a job")
}

func backupList(s scope) panel {
	gauge := func(metric string) string { return needsBackup(s.gauge("vmid", metric)) }
	return list("Backups", "From the hosts' backup tasks, which need the API. A good task does not prove that the backup still exists. "+
		"An empty cell under Last good is a guest with none in the known history.",
		[]string{"name", "pve_host", "vmid"},
		labelsOf(needsBackup(s.newest("vmid", "name, pve_host", "guest_info", `template="false"`))),
		column{"In a job", verdict("no", "yes"), gauge("guest_backup_scheduled")},
		column{"Last run", verdict("failed", "worked"), gauge("guest_backup_last_run_success")},
		column{"On time", verdict("no", "yes"), "1 - " + gauge("guest_backup_overdue")},
		since("Last good", gauge("guest_backup_last_success_timestamp_seconds")),
		since("Due", gauge("guest_backup_due_timestamp_seconds")),
		column{"Disks left out", chores(), gauge("guest_backup_excluded_disks")},
	).orElse("No guest here needs a backup")
}

func backupsByStorage(s scope) panel {
	gauge := func(metric string) string { return named(s.gauge("vmid, storage", metric)) }
	return list("Backups by storage", "A guest has a row for each storage that its jobs write to. "+
		"What is stored needs a backup server as a source, or --collector.backup_files. Only a backup server verifies.",
		[]string{"name", "storage", "vmid"},
		column{"Last run", verdict("failed", "worked"), gauge("guest_backup_storage_last_run_success")},
		column{"On time", verdict("no", "yes"), "1 - " + gauge("guest_backup_storage_overdue")},
		since("Last good run", gauge("guest_backup_storage_last_success_timestamp_seconds")),
		column{"Stored", number().colored("red").from(1, "green"), gauge("guest_backup_stored")},
		since("Newest stored", gauge("guest_backup_stored_timestamp_seconds")),
		since("Newest verified", gauge("guest_backup_verified_timestamp_seconds")),
		column{"Failed verification", faults(), gauge("guest_backup_verification_failures")},
	).orElse("Needs the API and a job")
}

const (
	backupServers scope = `pbs_server=~"$pbs_server"`

	datastoreKey = "pbs_server, datastore"
)

func ofDatastore(metric string) string { return backupServers.gauge(datastoreKey, metric) }

// datastoreInUse goes by what is available, as the alerts do: a datastore can share its file system.
func datastoreInUse() string {
	return fmt.Sprintf("%s / (%[1]s + %s > 0)", ofDatastore("pbs_datastore_usage_bytes"), ofDatastore("pbs_datastore_available_bytes"))
}

func datastoreList() panel {
	return list("Datastores", "Full is the server's own forecast. A datastore on S3 has no size.",
		[]string{"datastore", "pbs_server", "mode"},
		column{"Active", verdict("no", "yes"), ofDatastore("pbs_datastore_active")},
		labelsOf(backupServers.newest(datastoreKey, "mode", "pbs_datastore_maintenance")),
		column{"Size", size(), ofDatastore("pbs_datastore_capacity_bytes")},
		column{"In use", fullness(), datastoreInUse()},
		since("Full", ofDatastore("pbs_datastore_full_timestamp_seconds")),
	).sized(14, 8)
}

func datastoreGraph() panel {
	return graph("Datastores over time", "Share in use of the ten fullest.", ratio(),
		line{"{{datastore}} {{pbs_server}}", topTen(datastoreInUse())}).sized(10, 8)
}

func backupJobList() panel {
	gauge := func(metric string) string { return backupServers.gauge("type, id, "+datastoreKey, metric) }
	return list("Jobs", "Garbage collection, and verify, prune, sync and tape jobs. One that never ran has no result.",
		[]string{"id", "type", "datastore", "pbs_server"},
		column{"Last run", verdict("failed", "worked"), gauge("pbs_job_last_run_success")},
		column{"On time", verdict("no", "yes"), "1 - " + gauge("pbs_job_overdue")},
		since("Ran", gauge("pbs_job_last_run_timestamp_seconds")),
	)
}

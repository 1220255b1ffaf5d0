package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// The ratios at which a storage is nearly full.
const (
	storageWarning  = 0.85
	storageCritical = 0.95
)

func storageChecks() []Check {
	return []Check{
		{
			ID: "storage_full", Severity: Warning, Collector: "storage", Run: eachCluster(storageFull),
			Doc: fmt.Sprintf("a storage is %v%% full; critical from %v%%. A shared one is named once", 100*storageWarning, 100*storageCritical),
		},
		{ID: "storage_inactive", Severity: Warning, Collector: "storage", Doc: "a storage is not active on a host", Run: eachCluster(storageInactive)},
		{
			ID: "replication_failing", Severity: Warning, Collector: "replication", Doc: "an enabled job's last run failed",
			Reads: []string{proxmox.PartReplication}, Run: eachCluster(replicationFailing),
		},
	}
}

func storageFull(r *run, source *proxmox.Snapshot) {
	told := map[string]bool{} // a shared storage is as full on one host as on the next
	for i := range source.Cluster.Storages {
		s := &source.Cluster.Storages[i]
		used := s.UsedRatio()
		if used.Value < storageWarning || told[s.Name] {
			continue
		}
		subject, where := Subject{PVECluster: source.Name, PVEHost: s.Host, Storage: s.Name}, "on "+r.HostName(source, s.Host)
		if s.Shared == maybe.Yes {
			told[s.Name], subject.PVEHost, where = true, "", "of "+source.Name
		}
		severity := Warning
		if used.Value >= storageCritical {
			severity = Critical
		}
		r.addAs(severity, subject, fmt.Sprintf("Storage %s %s is %s full.", s.Name, where, words.Percent(used)), "Free some space, or grow it.")
	}
}

func storageInactive(r *run, source *proxmox.Snapshot) {
	for i := range source.Cluster.Storages {
		if s := &source.Cluster.Storages[i]; s.Active == maybe.No && !r.inMaintenance(source, s.Host) {
			r.add(Subject{PVECluster: source.Name, PVEHost: s.Host, Storage: s.Name},
				fmt.Sprintf("Storage %s is not active on %s.", s.Name, r.HostName(source, s.Host)), "Run pvesm status there.")
		}
	}
}

func replicationFailing(r *run, source *proxmox.Snapshot) {
	for i := range source.Cluster.Replications {
		job := &source.Cluster.Replications[i]
		if r.inMaintenance(source, job.Source) || r.inMaintenance(source, job.Target) {
			continue
		}
		if failures := int(job.Failures.Value); job.Enabled && failures > 0 {
			g := guest{source.Cluster.Guest(job.VMID), source}
			r.add(g.subject(),
				fmt.Sprintf("Replication of %s to %s has failed %s in a row.", r.guestName(g.Guest), r.HostName(source, job.Target), words.Plural(failures, "time")),
				"Run pvesr status on "+g.Host+".")
		}
	}
}

package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// The alerts have the same thresholds.
const (
	// The ratios at which a storage is nearly full.
	storageWarning  = 0.85
	storageCritical = 0.95
)

func storageChecks() []Check {
	return []Check{
		{
			ID: "storage_full", Severity: Warning, Collector: "storage", Run: eachCluster(storageFull),
			Doc: fmt.Sprintf("a storage is %v%% full; critical from %v%%. A shared one is named once", 100*storageWarning, 100*storageCritical),
		},
		{ID: "storage_inactive", Severity: Warning, Collector: "storage", Doc: "a storage is not active on a host. A shared one is named once", Run: eachCluster(storageInactive)},
		{
			ID: "replication_failing", Severity: Warning, Collector: "replication", Doc: "the last run of an enabled replication job failed",
			Reads: []string{proxmox.PartReplication}, Run: eachReplication(replicationFailing),
		},
		{
			ID: "replication_stalled", Severity: Warning, Collector: "replication", Reads: []string{proxmox.PartReplication}, Run: eachReplication(replicationStalled),
			Doc: fmt.Sprintf("an enabled replication job has not failed, but is %v h late; when read from /etc/pve, "+
				"it has not run for %v days", proxmox.ReplicationLate.Hours(), proxmox.ReplicationIdle.Hours()/24),
		},
	}
}

func storageFull(r *run, source *proxmox.Snapshot) {
	told := map[string]bool{} // a shared storage is as full on one host as on the next
	for i := range source.Cluster.Storages {
		s := &source.Cluster.Storages[i]
		used := s.UsedRatio()
		if used.Value() < storageWarning || told[s.Name] {
			continue
		}
		subject, where := Subject{PVECluster: source.Name, PVEHost: s.Host, Storage: s.Name}, say("on %s", r.hostIn(source, s.Host))
		if s.Shared == maybe.Yes {
			told[s.Name], subject.PVEHost, where = true, "", say("of %s", clusterName(source))
		}
		severity := Warning
		if used.Value() >= storageCritical {
			severity = Critical
		}
		r.addAs(severity, subject, say("Storage %s %s is %s full.", s.Name, where, words.Percent(used)), say("Free some space, or grow it."))
	}
}

func storageInactive(r *run, source *proxmox.Snapshot) {
	const message = "Storage %s is not active on %s."
	fix := say("Run `pvesm status` there.")
	shared := map[string][]string{} // the hosts that lack each
	for i := range source.Cluster.Storages {
		s := &source.Cluster.Storages[i]
		if s.Active != maybe.No || r.inMaintenance(source, s.Host) {
			continue
		}
		if s.Shared == maybe.Yes {
			shared[s.Name] = append(shared[s.Name], s.Host)
			continue
		}
		r.add(Subject{PVECluster: source.Name, PVEHost: s.Host, Storage: s.Name}, say(message, s.Name, r.hostIn(source, s.Host)), fix)
	}
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		subject, hosts := Subject{PVECluster: source.Name, Storage: name}, shared[name]
		if len(hosts) == 1 {
			subject.PVEHost = hosts[0]
		}
		r.add(subject, say(message, name, list(hosts, func(host string) prose.Text { return r.hostIn(source, host) })), fix)
	}
}

// eachReplication looks at the enabled jobs between hosts that are not in maintenance.
func eachReplication(look func(*run, guest, *proxmox.Replication)) func(*run) {
	return eachCluster(func(r *run, source *proxmox.Snapshot) {
		for i := range source.Cluster.Replications {
			job := &source.Cluster.Replications[i]
			if job.Enabled && !r.inMaintenance(source, job.Source) && !r.inMaintenance(source, job.Target) {
				look(r, guest{source.Cluster.Guest(job.VMID), source}, job)
			}
		}
	})
}

func replicationFailing(r *run, g guest, job *proxmox.Replication) {
	if failures := job.Failures.Int(); failures > 0 {
		r.add(g.subject(),
			say("Replication of %s to %s has failed %s in a row.", r.GuestName(g.source, g.Guest), r.hostIn(g.source, job.Target), words.Plural(failures, "time")),
			say("Run `pvesr status` on %s.", g.Host))
	}
}

func replicationStalled(r *run, g guest, job *proxmox.Replication) {
	if job.Failing() || !job.Stalled(r.Time) {
		return
	}
	since := "has never run"
	if job.LastSync.True() {
		since = "has not run since " + time.Unix(int64(job.LastSync.Value()), 0).UTC().Format(minuteFormat)
	}
	r.add(g.subject(), say("Replication of %s to %s %s.", r.GuestName(g.source, g.Guest), r.hostIn(g.source, job.Target), since),
		say("Run `pvesr status` and `systemctl status pvescheduler` on %s.", g.Host))
}

package demo

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
)

// backupServer holds what the job nightly has written. One guest's newest backup has failed its
// verification, and so the job that verifies has failed too. The sync to another site works.
func backupServer(now time.Time) *pbs.Snapshot {
	const damaged = 203
	main := pbs.Namespace{Datastore: "main"}
	listing := &pbs.Listing{ReadAt: now, Groups: map[pbs.GroupID]pbs.Group{}}
	for _, vmid := range []int{101, 102, 103, 111, 112, 113, 114, 115, 120, 200, 201, 203, 205} {
		id := pbs.GroupID{Type: pbs.VM, VMID: vmid}
		if slices.Contains([]int{120, 201}, vmid) {
			id.Type = pbs.Container
		}
		group := pbs.Group{ReadAt: now}
		for _, night := range nights(now) {
			group.Backups = append(group.Backups, pbs.Backup{Time: backupStart(night, vmid), Verification: pbs.Passed})
		}
		if vmid == damaged {
			group.Backups[len(group.Backups)-1].Verification = pbs.Failed
		}
		listing.Groups[id] = group
	}

	ended := slices.MaxFunc(nights(now), time.Time.Compare).Add(50 * time.Minute)
	job := func(jobType, id, failure string) pbs.Job {
		return pbs.Job{
			Type: jobType, ID: id, Namespace: main, Schedule: "02:45", Push: jobType == pbs.Sync,
			Last: &pbs.Run{End: ended.Unix(), Failure: failure}, Due: maybe.Unix(ended.Add(day - 5*time.Minute)), Overdue: maybe.No,
		}
	}
	snapshot := &pbs.Snapshot{Name: "vault", Identity: pbs.Identity{Host: "192.0.2.20", Port: "8007"}, Server: &pbs.Server{
		Datastores: []pbs.Datastore{{
			Name: main.Datastore, Active: maybe.Yes,
			Total: maybe.Of(8589934592000), Used: maybe.Of(5615669739520), Available: maybe.Of(8589934592000 - 5615669739520),
		}},
		Jobs: []pbs.Job{
			job(pbs.GC, main.Datastore, ""), job(pbs.Prune, "keep-week", ""), job(pbs.Sync, "offsite", ""),
			job(pbs.Verify, "new-backups", "verification failed - please check the log for details"),
		},
		Listings: map[pbs.Namespace]*pbs.Listing{main: listing},
	}}
	for _, name := range pbs.Parts() {
		snapshot.Parts = append(snapshot.Parts, health.Part{Name: name, Up: true, LastSuccess: now})
	}
	return snapshot
}

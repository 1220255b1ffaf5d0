package api

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
)

const (
	sequenceGuests = 4
	// settle is past a listing that hangs, the rest after it, and the longest pause before its retry.
	settle = 45 * time.Minute
)

// changeBackups does one thing to the server that its users or its jobs would do.
func changeBackups(s *pbstest.State, random *rand.Rand) string {
	vmid, now := 100+random.IntN(sequenceGuests), time.Now().Unix()
	newest := s.Newest(vmid)
	switch choice := random.IntN(5); {
	case newest != nil && newest.Uploading:
		newest.Uploading = false
		return fmt.Sprint("the upload of ", vmid, " ends")
	case newest == nil || choice <= 1:
		s.Backups = append(s.Backups, pbstest.Backup{Datastore: "main", VMID: vmid, Time: now, Uploading: choice == 0})
		return fmt.Sprint("a backup of ", vmid, " starts")
	case choice == 2:
		s.Forget(vmid)
		return fmt.Sprint("the backups of ", vmid, " are removed")
	}
	job := s.Job("verify")
	job.End = now
	job.State, newest.Verified = "OK", "ok"
	if random.IntN(2) == 0 {
		job.State, newest.Verified = "verification failed", "failed"
	}
	return fmt.Sprint("the verification of ", vmid, " is ", newest.Verified)
}

// setFault gives the server one fault or none, and reports whether its backups can be read.
func setFault(s *pbstest.State, random *rand.Rand) (name string, readable bool) {
	s.Fault, s.Datastores[0].Maintenance, s.Datastores[0].Broken = nil, "", false
	s.ACL["/datastore"] = []string{pbs.DatastoreAudit}
	switch random.IntN(10) {
	case 0:
		s.Fault = func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		}
		return "hangs", false
	case 1:
		s.Fault = func(w http.ResponseWriter, _ *http.Request) bool {
			fmt.Fprint(w, `{"data":[`)
			return true
		}
		return "cuts its replies", false
	case 2:
		s.Datastores[0].Maintenance = "offline"
		return "is offline", false
	case 3:
		s.Datastores[0].Broken = true
		return "has lost its disk", false
	case 4:
		s.ACL["/datastore"] = []string{"Datastore.Backup"}
		return "hides the backups of others", false
	}
	return "works", true
}

func backupsOf(s *pbstest.State, vmid int) []pbs.Backup {
	results := map[string]pbs.Verification{"ok": pbs.Passed, "failed": pbs.Failed}
	var backups []pbs.Backup
	for _, b := range s.Backups {
		if b.VMID == vmid && !b.Uploading {
			backups = append(backups, pbs.Backup{Time: b.Time, Verification: results[b.Verified]})
		}
	}
	slices.SortFunc(backups, func(a, b pbs.Backup) int { return cmp.Compare(a.Time, b.Time) })
	return backups
}

// checkSnapshot holds the invariant: the backups are right, or they are unknown and something says why.
func checkSnapshot(snapshot *pbs.Snapshot, s *pbstest.State, readable bool) error {
	server := snapshot.Server
	if !readable {
		signal := server == nil && snapshot.Parts.Down(pbs.PartStatus) ||
			server != nil && (len(server.Missing) > 0 || server.Datastores[0].Active == maybe.No)
		if !signal || server != nil && len(server.Listings) > 0 {
			return fmt.Errorf("a server that cannot be read gives %+v", server)
		}
		return nil
	}
	if snapshot.Parts.Down(pbs.Parts()...) || server.Listings[mainRoot()] == nil {
		return fmt.Errorf("a server that works has the parts %+v", snapshot.Parts)
	}
	for vmid := 100; vmid < 100+sequenceGuests; vmid++ {
		if got, want := groupOf(snapshot, vmid).Backups, backupsOf(s, vmid); !slices.Equal(got, want) {
			return fmt.Errorf("guest %d has the backups %v, want %v", vmid, got, want)
		}
	}
	return nil
}

func TestRandomFaultsNeverGiveAWrongBackup(t *testing.T) {
	for seed := range uint64(8) {
		server := pbstest.NewServer(t, pbstest.Healthy())
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			server.Update(func(s *pbstest.State) {
				fill(s, sequenceGuests, 2)
				s.Old = seed%2 == 0
			})
			source := run(t, server)
			var history []string
			for range 25 {
				readable := false
				server.Update(func(s *pbstest.State) {
					var fault string
					fault, readable = setFault(s, random)
					history = append(history, changeBackups(s, random)+", and the server "+fault+"\n")
				})
				time.Sleep(settle)
				snapshot := source.Snapshot()
				server.Update(func(s *pbstest.State) {
					if err := checkSnapshot(snapshot, s, readable); err != nil {
						t.Fatalf("seed %d: %v, after:\n%v", seed, err, history)
					}
				})
			}
		})
	}
}

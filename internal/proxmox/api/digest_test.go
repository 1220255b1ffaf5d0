package api

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

func onlyGuestsAndPlacement(collector string) bool {
	return collector == "guest" || collector == "placement"
}

func countCalls(calls []string, suffix string) int {
	return len(slices.DeleteFunc(slices.Clone(calls), func(path string) bool { return !strings.HasSuffix(path, suffix) }))
}

// snapshotsOf returns all that the lookups of snapshots have put into a cluster.
func snapshotsOf(c *proxmox.Cluster) map[int]string {
	all := map[int]string{}
	for i := range c.Guests {
		g := &c.Guests[i]
		all[g.VMID] = fmt.Sprintf("%+v %+v", g.Snapshots, g.Inactive)
	}
	return all
}

// changeAGuest does one thing that may bear on the guest's snapshots.
func changeAGuest(s *pvetest.State, random *rand.Rand) {
	g := &s.Guests[random.IntN(len(s.Guests))]
	switch random.IntN(6) {
	case 0, 1:
		g.Snapshots = append(g.Snapshots, s.Time)
	case 2:
		g.Snapshots = g.Snapshots[:len(g.Snapshots)/2]
	case 3:
		g.Protection = !g.Protection
	case 4:
		s.Migrate(g.VMID, s.Hosts[random.IntN(len(s.Hosts))].Name)
	case 5:
		g.Snapshots = slices.Repeat([]int64{s.Time}, maxSnapshotCalls+1) // more than one lookup reads
	}
}

func TestSnapshotsAreThoseOfAFreshReader(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	cluster := pvetest.Large(2, 4)
	for i := range cluster.Guests {
		cluster.Guests[i].SnapshotConfig = map[string]string{"scsi0": fmt.Sprintf("local:vm-%d-disk-0", cluster.Guests[i].VMID)}
	}
	server := pvetest.NewServer(t, cluster)
	running := newStepper(t, server, time.Now(), onlyGuestsAndPlacement)
	for round := range 25 {
		// A guest whose config cannot be read has no digest to go by.
		refused := fmt.Sprintf("/%d/config", 1000+random.IntN(8))
		server.Update(func(s *pvetest.State) {
			changeAGuest(s, random)
			s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
				hit := strings.HasSuffix(r.URL.Path, refused) && r.URL.Query().Has("current")
				if hit {
					pvetest.Refuse(w, http.StatusInternalServerError, "cfs-lock timeout")
				}
				return hit
			}
		})
		// Two periods, as one lookup may not read all the snapshots' volumes.
		running.step(time.Minute)
		running.step(time.Minute)
		fresh := newStepper(t, server, running.now, onlyGuestsAndPlacement)
		fresh.step(0)
		fresh.step(time.Minute)
		if diff := cmp.Diff(snapshotsOf(fresh.read()), snapshotsOf(running.read())); diff != "" {
			t.Fatalf("round %d: %s", round, diff)
		}
	}
}

func TestSnapshotsAreListedOnlyWhenTheConfigFileHasChanged(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	s := newStepper(t, server, time.Now(), onlyGuestsAndPlacement)
	s.step(0)
	server.Calls()
	for range 2 * lifetimes {
		s.step(time.Minute)
	}
	if calls := server.Calls(); countCalls(calls, "/snapshot") != 0 || countCalls(calls, "/200/config") != 2*lifetimes {
		t.Errorf("while nothing changed, the calls were %v", calls)
	}
	if count := s.read().Guest(200).Snapshots.Count; count.Value() != 2 {
		t.Errorf("the count of snapshots has become %v", count)
	}

	server.Update(func(s *pvetest.State) { s.Guest(101).Snapshots = []int64{1} })
	s.step(time.Minute)
	if count, calls := s.read().Guest(101).Snapshots.Count, server.Calls(); count.Value() != 1 || countCalls(calls, "/snapshot") != 1 {
		t.Errorf("one period after a snapshot, the count is %v and the calls were %v", count, calls)
	}
}

func TestHostIsAskedOnlyForTheKindsOfGuestThatItHas(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	s := newStepper(t, server, time.Now(), onlyGuestsAndPlacement)
	s.step(0)
	if calls := server.Calls(); countCalls(calls, "/lxc") != 1 || countCalls(calls, "/pve2/lxc") != 1 || countCalls(calls, "/qemu") != 3 {
		t.Errorf("the calls were %v", calls)
	}
	server.Update(func(s *pvetest.State) {
		s.Guest(201).Pressure = 2
		s.Migrate(201, "pve3")
	})
	s.step(time.Minute)
	if pressure := s.read().Guest(201).Stats.Pressure.CPUSome; pressure.Value() != 2 {
		t.Errorf("the container's pressure on its new host is %v", pressure)
	}
}

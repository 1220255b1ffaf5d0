package api

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
)

const largeGroups, largeDays = 2000, 50

func count(calls []string, list string) int {
	n := 0
	for _, call := range calls {
		if strings.Contains(call, "/"+list) {
			n++
		}
	}
	return n
}

// A command waits a minute by default.
func TestFirstListingsOfAQuickServerTakeUnderAMinute(t *testing.T) {
	t.Parallel()
	server := pbstest.NewServer(t, pbstest.Healthy())
	synctest.Test(t, func(t *testing.T) {
		server.Update(func(s *pbstest.State) {
			fill(s, largeGroups, 1)
			s.Fault = func(http.ResponseWriter, *http.Request) bool {
				time.Sleep(10 * time.Millisecond)
				return false
			}
		})
		source := run(t, server)
		source.Progress() // as a command asks at once
		time.Sleep(time.Minute)
		if progress := source.Progress(); !progress.Loaded() || len(groupOf(source.Snapshot(), 2099).Backups) != 1 {
			t.Errorf("the progress is %+v", progress)
		}
	})
}

func TestCallsInAnHour(t *testing.T) {
	t.Parallel()
	const days = 2 // the calls do not depend on it
	server := pbstest.NewServer(t, pbstest.Healthy())
	synctest.Test(t, func(t *testing.T) {
		server.Update(func(s *pbstest.State) {
			fill(s, largeGroups, days)
			s.Fault = func(_ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/snapshots") {
					time.Sleep(1200 * time.Millisecond) // a spinning disk
				}
				return false
			}
		})
		source := run(t, server)
		hour := func(name string, wantListed int, change func(*pbstest.State)) {
			t.Helper()
			server.Update(change)
			for range 120 {
				time.Sleep(30 * time.Second)
				source.Snapshot()
			}
			calls := server.Calls()
			listed := count(calls, "snapshots")
			t.Logf("%s: %d calls, of which %d list the groups and %d list one group", name, len(calls), count(calls, "groups"), listed)
			if listed != wantListed || count(calls, "groups") > 12 || len(calls)-listed > 350 {
				t.Errorf("%s: want %d lists of one group, at most 12 of the groups, and at most 350 besides", name, wantListed)
			}
		}
		hour("the first hour", largeGroups, func(*pbstest.State) {})
		hour("a quiet hour", 0, func(*pbstest.State) {})
		hour("a verification that finds no fault", 0, func(s *pbstest.State) { s.Job("verify").End++ })
		hour("30 new backups", 30, func(s *pbstest.State) {
			for vmid := 100; vmid < 130; vmid++ {
				s.Backups = append(s.Backups, pbstest.Backup{Datastore: "main", VMID: vmid, Time: time.Now().Unix(), Verified: "ok"})
			}
		})
		snapshot := source.Snapshot()
		if len(groupOf(snapshot, 100).Backups) != days+1 || len(groupOf(snapshot, 2099).Backups) != days {
			t.Errorf("the first and the last group are %v and %v", groupOf(snapshot, 100), groupOf(snapshot, 2099))
		}
		if n := server.MaxListings(); n != 1 {
			t.Errorf("%d listings ran at once", n)
		}
	})
}

func TestListingThatHangsHoldsUpNothingForGood(t *testing.T) {
	server := pbstest.NewServer(t, pbstest.Healthy())
	synctest.Test(t, func(t *testing.T) {
		server.Update(func(s *pbstest.State) {
			fill(s, 5, 2)
			s.Fault = func(_ http.ResponseWriter, r *http.Request) bool {
				if r.URL.Query().Get("backup-id") == "102" {
					<-r.Context().Done()
				}
				return false
			}
		})
		source := run(t, server)
		time.Sleep(50 * time.Minute)
		snapshot := source.Snapshot()
		for vmid := 100; vmid < 105; vmid++ {
			if known := !groupOf(snapshot, vmid).ReadAt.IsZero(); known != (vmid != 102) {
				t.Errorf("the backups of %d are known: %v", vmid, known)
			}
		}
		failure := snapshot.Parts.Failure(pbs.PartBackups)
		if failure == nil || failure.Reason != health.Timeout || snapshot.Parts.Down(pbs.PartJobs) {
			t.Errorf("the parts are %+v", snapshot.Parts)
		}
		if n := count(server.Calls(), "snapshots?backup-id=102"); n > 4 {
			t.Errorf("the group that hangs was asked for %d times", n)
		}
	})
}

func TestReplyPastALimitIsRefused(t *testing.T) {
	for list, row := range map[string]string{
		"/groups":    `{"backup-type":"vm","backup-id":"%d","backup-count":0},`,
		"/snapshots": `{"backup-time":%d,"size":1,"files":[{"filename":"index.json.blob"}]},`,
	} {
		state := pbstest.Healthy()
		fill(state, 1, 1)
		state.Fault = func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, list) {
				return false
			}
			fmt.Fprint(w, `{"data":[`)
			for i := range 50_002 {
				fmt.Fprintf(w, row, 100+i)
			}
			return true
		}
		snapshot := load(t.Context(), newDirect(t, pbstest.NewServer(t, state), mainRoot()))
		failure := snapshot.Parts.Failure(pbs.PartBackups)
		if failure == nil || !strings.Contains(failure.Cause, "limit of 50000") || !groupOf(snapshot, 100).ReadAt.IsZero() {
			t.Errorf("%s: got %v", list, failure)
		}
	}
}

// BenchmarkSnapshot is what a server with 2,000 groups and 100,000 backups adds to a scrape, and how much memory it keeps.
func BenchmarkSnapshot(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	state := pbstest.Healthy()
	fill(state, largeGroups, largeDays)
	server := pbstest.NewServer(b, state)
	before := heap()
	source := newDirect(b, server, mainRoot())
	snapshot := load(b.Context(), source)
	server.Calls()
	kept := heap() - before
	b.ReportAllocs()
	for b.Loop() {
		source.Snapshot()
	}
	b.ReportMetric(kept, "MiB-kept")
	if n := len(groupOf(snapshot, 2099).Backups); n != largeDays || kept > 20 {
		b.Errorf("the last group has %d backups, and %.1f MiB are kept, of at most 20", n, kept)
	}
}

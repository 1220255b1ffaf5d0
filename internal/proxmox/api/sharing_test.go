package api

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// direct hands requests to a handler with no network between, so that synctest can tell when all of them wait.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	d.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func TestScrapesShareAtMostFourCalls(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	synctest.Test(t, func(t *testing.T) {
		s := newStepper(t, server, time.Now(), collector.OnByDefault)
		s.reader.client.Transport = direct{server.Handler("pve1")}
		s.step(0)
		server.Calls()

		release := make(chan struct{})
		server.Update(func(s *pvetest.State) {
			s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/resources") {
					<-release
				}
				return false
			}
		})
		var scrapes sync.WaitGroup
		for range 20 {
			scrapes.Go(func() {
				if s.read() == nil {
					t.Error("a scrape got no cluster")
				}
			})
		}
		synctest.Wait()
		close(release)
		scrapes.Wait()
		if calls := server.Calls(); len(calls) > 4 || server.MaxInFlight() > 2 {
			t.Errorf("%d at once, of %v", server.MaxInFlight(), calls)
		}
	})
}

// A snapshot that calls the HA rules read, and lacks them, would say that no rule keeps a guest from moving.
func TestLookupThatEndsDuringAReadIsShownWholeOrPending(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	// A read looks at the clock at each of its stages. The lookup ends at each look in turn.
	for look := int32(1); ; look++ {
		s := newStepper(t, server, time.Now(), collector.OnByDefault)
		s.read()
		offers := slices.Collect(s.reader.offers)
		rules := offers[slices.IndexFunc(offers, func(o poll.Offer) bool { return strings.HasPrefix(o.Job.Kind, proxmox.PartHARules) })].Job.Task
		if err := rules.Call(t.Context()); err != nil {
			t.Fatal(err)
		}
		var looks atomic.Int32
		var ending sync.WaitGroup
		s.onClock = func() {
			if looks.Add(1) == look {
				ending.Go(func() { rules.Done(t.Context(), nil) })
				time.Sleep(5 * time.Millisecond) // it may have to wait for the read
			}
		}
		snapshot := s.source.Snapshot(t.Context())
		ending.Wait()
		if pending, shown := slices.Contains(snapshot.Pending, proxmox.PartHARules), snapshot.Cluster.HARules != nil; pending == shown {
			t.Errorf("at look %d, pending is %t and shown is %t", look, pending, shown)
		}
		if looks.Load() < look {
			return
		}
	}
}

package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// A snapshot that calls the HA rules read, and lacks them, would say that no rule keeps a guest from moving.
func wantRulesShownOrPending(t *testing.T, when string, s *proxmox.Snapshot) {
	t.Helper()
	if pending, shown := slices.Contains(s.Pending, proxmox.PartHARules), s.Cluster.HARules != nil; pending == shown {
		t.Errorf("%s, pending is %t and shown is %t", when, pending, shown)
	}
}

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
		wantRulesShownOrPending(t, fmt.Sprint("at look ", look), snapshot)
		if looks.Load() < look {
			return
		}
	}
}

// The rules are looked up only while HA is seen to have resources.
func TestLookupThatIsWantedAnewIsShownOrPending(t *testing.T) {
	t.Parallel()
	for name, readBefore := range map[string]bool{"HA comes back": true, "HA answers for the first time": false} {
		server := pvetest.NewServer(t, pvetest.Small())
		s := newStepper(t, server, time.Now(), collector.OnByDefault)
		if readBefore {
			s.step(0)
		}
		server.Update(func(state *pvetest.State) {
			state.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
				refused := strings.Contains(r.URL.Path, "/ha/status/")
				if refused {
					pvetest.Refuse(w, http.StatusInternalServerError, "ipcc_send_rec failed")
				}
				return refused
			}
		})
		s.step(time.Second)
		server.Update(func(state *pvetest.State) { state.Fault = nil })
		for read := range 2 {
			wantRulesShownOrPending(t, fmt.Sprintf("%s: at read %d", name, read), s.source.Snapshot(t.Context()))
		}
		s.step(time.Second)
		if after := s.source.Snapshot(t.Context()); after.Cluster.HARules == nil || len(after.Pending) > 0 {
			t.Errorf("%s: after the lookups, the rules are %v and %v are pending", name, after.Cluster.HARules, after.Pending)
		}
	}
}

package assessment_test

import (
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// source gives snapshots that take a second each, of a stack with so many nodes and pods.
type source struct {
	nodes, pods int
	scraped     bool // a scrape has always read Proxmox as long ago as is allowed
	reads       atomic.Int32
	broken      atomic.Bool
	log         strings.Builder
}

func (s *source) keeper() *assessment.Keeper {
	cluster := &kube.Snapshot{Nodes: make([]kube.Node, s.nodes)}
	cluster.Nodes[0].Allocation = &kube.Allocation{Pods: make([]*kube.Pod, s.pods)}
	return &assessment.Keeper{
		Read: func(maxAge time.Duration) *stack.Snapshot {
			s.reads.Add(1)
			if s.broken.Load() {
				panic("a bug")
			}
			defer time.Sleep(time.Second)
			read := time.Now()
			if s.scraped {
				read = read.Add(-maxAge)
			}
			pve := &proxmox.Snapshot{Parts: health.Parts{{Name: proxmox.PartStatus, Up: true, LastSuccess: read}}}
			return &stack.Snapshot{Time: read, Proxmox: []*proxmox.Snapshot{pve}, Kubernetes: []*kube.Snapshot{cluster}}
		},
		Options: func() check.Options { return check.Options{} },
		Logger:  slog.New(slog.NewTextHandler(&s.log, nil)),
		Now:     time.Now,
	}
}

func repeat(t *testing.T, k *assessment.Keeper, wanted bool) {
	t.Helper()
	go k.Repeat(t.Context(), assessment.Demand{Wanted: func() bool { return wanted }, Loading: func() bool { return false }})
	time.Sleep(1500 * time.Millisecond)
	t.Cleanup(func() { time.Sleep(time.Second) }) // for a read that is under way
}

func TestAnAnswerIsNeverFarBehind(t *testing.T) {
	for nodes, limit := range map[int]time.Duration{1000: 15 * time.Second, 5000: time.Minute} {
		for _, scraped := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				k := (&source{nodes: nodes, pods: 30 * nodes, scraped: scraped}).keeper()
				repeat(t, k, true)
				for range 300 {
					if age := time.Since(k.Summary().Time); age > limit {
						t.Fatalf("with %d nodes the answer is %v old", nodes, age)
					}
					time.Sleep(time.Second)
				}
			})
		}
	}
}

func TestPeopleGetASmallStackAnewAndALargeOneAsScrapesDo(t *testing.T) {
	for pods, wantReads := range map[int]int32{100: 2, 100_000: 1} {
		synctest.Test(t, func(t *testing.T) {
			s := &source{nodes: 10, pods: pods}
			k := s.keeper()
			repeat(t, k, true)
			a, err := k.Get(t.Context(), 0)
			if err != nil || a.Summary != k.Summary() || s.reads.Load() != wantReads {
				t.Errorf("with %d pods: %v, after %d reads; a scrape has the same: %v", pods, err, s.reads.Load(), a.Summary == k.Summary())
			}
		})
	}
}

func TestOnlyTheSummaryOfAStackWithoutPodsIsKept(t *testing.T) {
	for pods, wantKept := range map[int]bool{0: false, 100: true} {
		k := (&source{nodes: 1, pods: pods}).keeper()
		var assessed weak.Pointer[assessment.Assessment]
		synctest.Test(t, func(t *testing.T) {
			a, err := k.Get(t.Context(), 0)
			if err != nil || k.Summary() != a.Summary {
				t.Fatalf("with %d pods: %v, or a scrape has another summary", pods, err)
			}
			assessed = weak.Make(a)
		})
		runtime.GC()
		if kept := assessed.Value() != nil; kept != wantKept {
			t.Errorf("with %d pods the assessment is kept: %v", pods, kept)
		}
		runtime.KeepAlive(k)
	}
}

func TestNothingIsReadWhileNothingIsWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{nodes: 1}
		repeat(t, s.keeper(), false)
		time.Sleep(time.Minute)
		if s.reads.Load() != 0 {
			t.Errorf("%d reads", s.reads.Load())
		}
	})
}

func TestABugEndsTheAnswerAndNotTheProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{nodes: 1}
		k := s.keeper()
		repeat(t, k, true)
		s.broken.Store(true)
		if _, err := k.Get(t.Context(), 0); !errors.Is(err, assessment.ErrFailed) || k.Summary() != nil || !strings.Contains(s.log.String(), "a bug") {
			t.Errorf("got %v and %+v, with the log:\n%s", err, k.Summary(), &s.log)
		}
		s.broken.Store(false)
		time.Sleep(15 * time.Second)
		if k.Summary() == nil {
			t.Error("the answer has not come back")
		}
	})
}

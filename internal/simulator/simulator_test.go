package simulator

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

func TestWorkStaysUnderTwoPercent(t *testing.T) {
	for _, tt := range []struct {
		cost    time.Duration
		loading bool
		runs    int64 // in an hour, at least
	}{{time.Millisecond, false, 239}, {time.Millisecond, true, 3500}, {2 * time.Second, false, 29}, {2 * time.Second, true, 29}, {20 * time.Second, false, 2}} {
		synctest.Test(t, func(t *testing.T) {
			var s Simulator
			var runs atomic.Int64
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go s.Repeat(ctx, func(context.Context) Run {
				summary := &outage.Summary{Time: time.Now()}
				time.Sleep(tt.cost)
				runs.Add(1)
				return Run{Summary: summary, Cost: tt.cost, Loading: tt.loading}
			})
			time.Sleep(tt.cost + time.Millisecond)
			for range 3600 {
				if s.Latest(time.Now()) == nil {
					t.Fatalf("%+v: no answer between two runs", tt)
				}
				time.Sleep(time.Second)
			}
			if n := runs.Load(); n < tt.runs || time.Duration(n)*tt.cost > time.Hour/50 {
				t.Errorf("%+v: %d runs in an hour", tt, n)
			}
			cancel()
			time.Sleep(tt.cost)
		})
	}
}

func TestAnswersGoWhenTheSimulationHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Simulator
		first := true
		go s.Repeat(t.Context(), func(ctx context.Context) Run {
			if !first {
				<-ctx.Done()
			}
			first = false
			return Run{Summary: &outage.Summary{Time: time.Now()}}
		})
		time.Sleep(119 * time.Second)
		if s.Latest(time.Now()) == nil {
			t.Error("the answer went early")
		}
		time.Sleep(2 * time.Second)
		if s.Latest(time.Now()) != nil {
			t.Error("the answer outlived two minutes")
		}
	})
}

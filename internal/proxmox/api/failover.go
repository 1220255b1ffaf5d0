package api

import (
	"context"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
)

// progress is news from the try at one endpoint.
type progress struct {
	index     int
	allow     time.Duration // until the next endpoint is tried as well
	hasQuorum bool          // as far as is known, and the try goes on
	ended     bool
	view      *view // nil until it has the resources
	err       error
}

// readAny tries the endpoints in turn, and returns the first good view or else the
// best. The next try starts when one fails, lacks quorum or is slow. Slow tries go
// on, since a 401 takes 3 s and a large cluster can take longer.
func (r *reader) readAny(ctx context.Context, endpoints []endpoint, budget time.Duration) (*view, error) {
	ctx, cancel := context.WithCancel(ctx)
	var tries sync.WaitGroup
	defer tries.Wait()
	defer cancel()

	smallCall := min(time.Second, budget/time.Duration(2*len(endpoints)))
	largeCall := min(budget, source.DefaultBudget) / 3
	news := make(chan progress, 3*len(endpoints))
	next := time.NewTimer(0)
	defer next.Stop()

	var failure error
	var giveUp <-chan time.Time
	views, withQuorum, gaveUp := make([]*view, len(endpoints)), map[int]bool{}, false
	for started, ended := 0, 0; ended < len(endpoints) && (!gaveUp || len(withQuorum) > 0); {
		select {
		case <-next.C:
			if index := started; index < len(endpoints) {
				tries.Go(func() { r.try(ctx, endpoints[index], index, smallCall, largeCall, news) })
				started++
				next.Reset(smallCall)
			}
		case <-giveUp:
			gaveUp = true
		case p := <-news:
			if p.ended && p.view != nil && p.view.good() {
				return p.view, nil
			}
			if p.index == started-1 {
				next.Reset(p.allow)
			}
			delete(withQuorum, p.index)
			if p.hasQuorum {
				withQuorum[p.index] = true
			}
			r.mu.Lock()
			views[p.index], r.views = p.view, views
			r.mu.Unlock()
			if !p.ended {
				continue
			}
			ended++
			failure = moreTelling(failure, p.err)
			if p.view != nil && giveUp == nil {
				// The peers of a host without quorum are likely dead, and must not use up the scrape.
				giveUp = time.After(smallCall * time.Duration(len(endpoints)))
			}
		}
	}
	if v := bestView(views); v != nil {
		return v, nil
	}
	return nil, failure
}

func (r *reader) try(ctx context.Context, e endpoint, index int, smallCall, largeCall time.Duration, news chan<- progress) {
	tell := func(quorate bool, allow time.Duration, v *view) {
		if !quorate {
			allow = 0
		}
		news <- progress{index: index, allow: allow, hasQuorum: quorate, view: v}
	}
	v, err := r.readView(ctx, e,
		func(quorate bool) { tell(quorate, largeCall, nil) },
		func(v *view) { tell(v.quorate(), smallCall, v) })
	news <- progress{index: index, ended: true, view: v, err: err}
}

// moreTelling prefers the earlier failure, unless only the later is an answer.
func moreTelling(earlier, later error) error {
	if earlier == nil || later != nil && silent(earlier) && !silent(later) {
		return later
	}
	return earlier
}

// silent reports whether err is the lack of an answer.
func silent(err error) bool {
	reason := health.Explain(err).Reason
	return health.Status(err) == 0 && (reason == health.Timeout || reason == health.Unreachable)
}

package api

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
)

// race tries the endpoints in turn and returns the first success. The next one
// starts when a try fails or has taken longer than patience; slow tries go on,
// since a 401 takes 3 s and a large cluster can take longer.
func race[T any](ctx context.Context, endpoints []endpoint, patience time.Duration, try func(context.Context, endpoint) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	var tries sync.WaitGroup
	defer tries.Wait()
	defer cancel()

	outcomes := make(chan outcome, len(endpoints))
	var failure outcome
	for started, ended := 0, 0; ended < len(endpoints); {
		var impatient <-chan time.Time
		if started < len(endpoints) {
			e := endpoints[started]
			tries.Go(func() {
				value, err := try(ctx, e)
				outcomes <- outcome{value, err}
			})
			started++
			impatient = time.After(patience)
		}
		select {
		case <-impatient:
		case o := <-outcomes:
			if o.err == nil {
				return o.value, nil
			}
			if ended++; failure.err == nil || silent(failure.err) && !silent(o.err) {
				failure = o
			}
		}
	}
	return failure.value, failure.err
}

// silent reports whether err is the lack of an answer, which says less than any answer.
func silent(err error) bool {
	reason := health.Explain(err).Reason
	return health.Status(err) == 0 && (reason == health.Timeout || reason == health.Unreachable)
}

// startingWith returns the endpoints with the one at the URL moved to the front.
func startingWith(endpoints []endpoint, first *url.URL) []endpoint {
	i := max(0, slices.IndexFunc(endpoints, func(e endpoint) bool { return e.url == first }))
	return slices.Concat(endpoints[i:], endpoints[:i])
}

// chooseEndpoint returns the status of the first quorate endpoint to answer or,
// failing that, of the first that answered at all.
func (r *Reader) chooseEndpoint(ctx context.Context, endpoints []endpoint, budget time.Duration) (*status, error) {
	patience := min(time.Second, budget/time.Duration(2*len(endpoints)))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var minority *status
	var once sync.Once
	chosen, err := race(ctx, endpoints, patience, func(ctx context.Context, e endpoint) (*status, error) {
		s, err := r.getStatus(ctx, e)
		if err != nil || s.cluster.Quorate {
			return s, err
		}
		once.Do(func() {
			minority = s
			// Its peers are likely dead, and must not use up the scrape.
			time.AfterFunc(patience*time.Duration(len(endpoints)), cancel)
		})
		return nil, errNoQuorum()
	})
	if err != nil && minority != nil {
		return minority, nil
	}
	return chosen, err
}

func errNoQuorum() error {
	return health.Errorf(health.Unreachable, "check the cluster with: pvecm status", "the endpoint has no quorum")
}

// readResources asks the chosen endpoint for the resources, and the others if
// it fails or hangs after all.
func (r *Reader) readResources(ctx context.Context, endpoints []endpoint, chosen *status, budget time.Duration) (*resources, error) {
	return race(ctx, startingWith(endpoints, chosen.endpoint.url), budget/3, func(ctx context.Context, e endpoint) (*resources, error) {
		if e.url == chosen.endpoint.url {
			return r.getResources(ctx, chosen)
		}
		s, err := r.getStatus(ctx, e)
		if err != nil {
			return nil, err
		}
		if chosen.cluster.Quorate && !s.cluster.Quorate {
			return nil, errNoQuorum()
		}
		return r.getResources(ctx, s)
	})
}

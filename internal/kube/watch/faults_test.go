package watch

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// These are the promises of docs/faults.md.
const (
	maxLag              = 3 * time.Minute
	maxLagAfterRollback = 8 * time.Minute
)

// faults are what can happen to a cluster, and between it and the exporter.
func faults(random *rand.Rand, c *cluster) []fault {
	return []fault{
		{"hang", func(s *serverState) { s.silent = true }},
		{"cut", func(s *serverState) { s.cuts++ }},
		{"refusal", func(s *serverState) {
			s.cuts++
			s.intercept = func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }
		}},
		{"throttling", func(s *serverState) { s.intercept = throttle }},
		{"swallowed watches", func(s *serverState) {
			s.intercept = func(r *http.Request) (*http.Response, error) {
				if r.URL.Query().Has("watch") {
					return answer(http.StatusOK, "")
				}
				return nil, nil
			}
		}},
		{"rollback", func(s *serverState) {
			s.restore(max(1, len(s.history)-random.IntN(30)))
			s.cuts++
		}},
		{"frozen store", func(s *serverState) { s.frozenAt = cmp.Or(s.frozenAt, len(s.history)) }},
		{"clock skew", func(s *serverState) {
			s.clockRate = 0.5 + 1.5*random.Float64()
			c.jump += time.Duration(random.IntN(3600)) * time.Second
		}},
		{"failover", func(s *serverState) {
			s.compacted, s.noStreams = len(s.history), random.IntN(2) == 0
			s.cuts++
		}},
	}
}

type fault struct {
	name  string
	start func(*serverState)
}

func heal(s *serverState) { s.silent, s.frozenAt, s.intercept, s.clockRate = false, 0, nil, 1 }

// TestRandomFaults holds one invariant: what is exported was true within the
// documented time, or it is absent and its part is down.
func TestRandomFaults(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) { playFaults(t, seed) })
	}
}

func playFaults(t *testing.T, seed uint64) {
	t.Helper()
	random, c := rand.New(rand.NewPCG(seed, 0)), startPods(t, serverState{})
	start, all := time.Now(), faults(random, c)
	lastTrue := map[string]time.Time{} // for each set of pods
	var lastRight, lastRollback time.Time
	var story []string
	var truth string

	for step := range 400 {
		c.update(func(s *serverState) {
			pods := s.pods()
			switch n := random.IntN(40); {
			case n < 2:
				f := all[random.IntN(len(all))]
				f.start(s)
				story = append(story, fmt.Sprint(time.Since(start), " ", f.name))
				if f.name == "rollback" {
					lastRollback = time.Now()
				}
			case n < 3:
				heal(s)
				story = append(story, fmt.Sprint(time.Since(start), " healed"))
			case n < 20 && len(pods) > 3:
				s.history = append(s.history, change{pod: pods[random.IntN(len(pods))], deleted: true})
			case n < 20:
				s.history = append(s.history, change{pod: fmt.Sprint("pod-", step)})
			}
			truth = strings.Join(s.pods(), " ")
		})
		time.Sleep(time.Duration(1+random.IntN(9000)) * time.Millisecond)
		synctest.Wait()
		lastTrue[truth] = time.Now()

		pods, up := c.exported()
		if lastTrue[pods].After(lastRight) {
			lastRight = lastTrue[pods]
		}
		limit := maxLag
		if !lastRollback.Before(lastRight) {
			limit = maxLagAfterRollback
		}
		if pods == "unknown" && up || pods != "unknown" && time.Since(lastRight) > limit {
			t.Fatalf("seed %d, at %v: got %q, up %t, want %q; last right at %v\n%s",
				seed, time.Since(start), pods, up, truth, lastRight.Sub(start), strings.Join(story, "\n"))
		}
	}
	// To be down for ever would keep the invariant too.
	c.update(heal)
	c.after(t, maxLagAfterRollback, up, truth)
}

package poll

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Each call uses up twice the time that it took, within these limits. So a quick server gets up to 200 calls
// a second and is left alone for half of the time, and one that takes 25 ms or more, or fails, gets 20 at most.
const (
	minCallCost = 5 * time.Millisecond
	maxCallCost = 50 * time.Millisecond
	// burstCost loads a small set of jobs at once.
	burstCost = 50 * maxCallCost
)

// pace spaces the calls by how quickly they are answered. Its tokens are milliseconds.
type pace struct{ limiter *rate.Limiter }

func newPace() pace { return pace{rate.NewLimiter(rate.Every(time.Millisecond), tokens(burstCost))} }

func tokens(cost time.Duration) int { return int(cost.Milliseconds()) }

// started charges the least that a call costs, and waits until the next one may start.
func (p pace) started(ctx context.Context) {
	_ = p.limiter.WaitN(ctx, tokens(minCallCost)) // it fails only when ctx is ending
}

// ended charges the rest.
func (p pace) ended(took time.Duration, err error) {
	cost := min(max(2*took, minCallCost), maxCallCost)
	if err != nil {
		cost = maxCallCost
	}
	p.limiter.ReserveN(time.Now(), tokens(cost-minCallCost))
}

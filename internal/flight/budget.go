package flight

import (
	"context"
	"time"
)

// WithBudget returns a context that ends once it has lasted as long as budget
// says. It asks again when the time is up, so a budget can grow meanwhile.
func WithBudget(parent context.Context, budget func() time.Duration) (context.Context, context.CancelFunc) {
	start := time.Now()
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for ctx.Err() == nil {
			left := budget() - time.Since(start)
			if left <= 0 {
				cancel(context.DeadlineExceeded)
			}
			select {
			case <-ctx.Done():
			case <-time.After(left):
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

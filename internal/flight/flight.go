// Package flight lets concurrent scrapes share one read.
package flight

import (
	"context"
	"sync"
)

// Group runs at most one call at a time. Unlike singleflight, it keeps nothing
// for a caller who gave up, which matters when a read never returns.
type Group[T any] struct {
	mu      sync.Mutex
	current *call[T]
}

type call[T any] struct {
	done   chan struct{}
	result T
}

// Do starts read unless one is under way, and waits for its result. It returns
// false if ctx ends first; the read then goes on without this caller.
func (g *Group[T]) Do(ctx context.Context, read func() T) (T, bool) {
	g.mu.Lock()
	c := g.current
	if c == nil {
		c = &call[T]{done: make(chan struct{})}
		g.current = c
		go func() {
			c.result = read()
			g.mu.Lock()
			if g.current == c {
				g.current = nil
			}
			g.mu.Unlock()
			close(c.done)
		}()
	}
	g.mu.Unlock()

	select {
	case <-c.done:
		return c.result, true
	case <-ctx.Done():
		var none T
		return none, false
	}
}

// StopSharing is for the read under way to call when it is nearly done. Later callers start a read of their own.
func (g *Group[T]) StopSharing() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current = nil
}

// Wait returns when the read that is under way, if any, has ended, or when ctx ends.
func (g *Group[T]) Wait(ctx context.Context) {
	g.mu.Lock()
	c := g.current
	g.mu.Unlock()
	if c == nil {
		return
	}
	select {
	case <-c.done:
	case <-ctx.Done():
	}
}

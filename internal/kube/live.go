package kube

import (
	"context"
	"sync"
	"time"

	clientfeatures "k8s.io/client-go/features"

	"github.com/pvestack/pvestack_exporter/internal/health"
)

// Live is a Kubernetes source that watches an API server.
type Live struct {
	*store
	options      Options
	maxStaleness time.Duration
	client       *client
}

// NewLive returns a Live whose series outlive the last contact by maxStaleness.
// It connects to nothing yet.
func NewLive(access Access, maxStaleness time.Duration, options Options) (*Live, error) {
	l := &Live{store: newStore(options), options: options, maxStaleness: maxStaleness, client: &client{access: access}}
	return l, l.client.connect()
}

// Run follows the cluster until ctx ends.
func (l *Live) Run(ctx context.Context) {
	var watchers sync.WaitGroup
	for _, f := range l.feeds(l.options.Parts) {
		w := &watcher{
			feed: f, client: l.client, tracker: l.tracker,
			// A shorter limit needs a quicker pulse, or it could not be kept.
			period:    min(max(l.maxStaleness/4, time.Second), 30*time.Second).Truncate(time.Second),
			streaming: !f.polled && clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient),
		}
		watchers.Go(func() { w.run(ctx) })
	}
	watchers.Wait()
	l.client.connection.Load().close()
}

// Snapshot makes no API call.
func (l *Live) Snapshot(context.Context) *Snapshot {
	now := l.options.Now()
	return l.snapshot(func(p health.Part) bool { return p.Up || now.Sub(p.LastSuccess) <= l.maxStaleness })
}

// Progress counts the parts whose first list has not ended.
func (l *Live) Progress() health.Progress {
	pending := l.tracker.Untried()
	return health.Progress{Tried: pending == 0, Pending: pending}
}

// Package watch reads a Kubernetes cluster by listing and watching its API server.
package watch

import (
	"context"
	"sync"
	"time"

	clientfeatures "k8s.io/client-go/features"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// Source is a Kubernetes source that watches an API server.
type Source struct {
	store        *store.Store
	options      store.Options
	maxStaleness time.Duration
	client       *client
}

// New returns a Source whose series outlive the last contact by maxStaleness.
// It connects to nothing yet.
func New(access Access, maxStaleness time.Duration, options store.Options) (*Source, error) {
	l := &Source{store: store.New(options), options: options, maxStaleness: maxStaleness, client: &client{access: access}}
	return l, l.client.connect()
}

// Run follows the cluster until ctx ends.
func (l *Source) Run(ctx context.Context) {
	var watchers sync.WaitGroup
	for _, f := range l.store.Feeds() {
		w := &watcher{
			Feed: f, client: l.client, tracker: l.store.Tracker,
			// Restart watches often enough to notice staleness within maxStaleness.
			period:    min(max(l.maxStaleness/4, time.Second), 30*time.Second).Truncate(time.Second),
			streaming: !f.Polled && clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient),
		}
		watchers.Go(func() { w.run(ctx) })
	}
	watchers.Wait()
	l.client.connection.Load().close()
}

// Snapshot makes no API call.
func (l *Source) Snapshot(context.Context) *kube.Snapshot {
	now := l.options.Now()
	return l.store.Snapshot(func(p health.Part) bool { return p.Up || now.Sub(p.LastSuccess) <= l.maxStaleness })
}

// NodeRecords returns the nodes in no order, stale or not.
func (l *Source) NodeRecords() []*kube.NodeRecord { return l.store.NodeRecords() }

// Progress counts the parts whose first list has not ended.
func (l *Source) Progress() health.Progress {
	pending := l.store.Tracker.Untried()
	return health.Progress{Tried: pending == 0, Pending: pending}
}

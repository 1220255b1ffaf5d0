// Package watch reads a Kubernetes cluster by listing and watching its API server.
package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	clientfeatures "k8s.io/client-go/features"
	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// Source is a Kubernetes source that watches an API server.
type Source struct {
	store        *store.Store
	feeds        []store.Feed
	now          func() time.Time
	maxStaleness time.Duration
	timing       timing
	client       *client
}

// New returns a Source whose series outlive the last success by maxStaleness.
// It connects to nothing yet.
func New(access Access, maxStaleness time.Duration, options store.Options) (*Source, error) {
	records := store.New(options)
	return newSource(access.config, records, records.Feeds(), maxStaleness, options.Now)
}

func newSource(config func() (*rest.Config, error), records *store.Store, feeds []store.Feed, maxStaleness time.Duration, now func() time.Time) (*Source, error) {
	s := &Source{
		store: records, feeds: feeds, now: now, maxStaleness: maxStaleness, timing: newTiming(maxStaleness),
		client: &client{config: config, calls: make(chan struct{}, len(feeds)), batcher: newBatcher()},
	}
	return s, s.client.connect()
}

// Run follows the cluster until ctx ends.
func (s *Source) Run(ctx context.Context) {
	optional := slices.DeleteFunc(slices.Clone(s.feeds), func(f store.Feed) bool { return !f.Optional })
	largePage := make(chan struct{}, 1)
	var watchers sync.WaitGroup
	for _, f := range s.feeds {
		w := &watcher{
			Feed: f, timing: s.timing, client: s.client, tracker: s.store.Tracker, optionalFeeds: optional, largePage: largePage,
			streaming: !f.Polled && clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient),
		}
		watchers.Go(func() { w.run(ctx) })
	}
	watchers.Wait()
	s.client.connection.Load().close()
}

// Snapshot makes no API call. It judges each part by its last success, whatever
// its watcher is doing.
func (s *Source) Snapshot(context.Context) *kube.Snapshot {
	s.store.Tracker.Expire(s.timing.maxAge(), fixSlow)
	now := s.now()
	return s.store.Snapshot(func(p health.Part) bool { return p.Up || now.Sub(p.LastSuccess) <= s.maxStaleness })
}

// NodeRecords returns the nodes in no order, stale or not.
func (s *Source) NodeRecords() []*kube.NodeRecord { return s.store.NodeRecords() }

// Progress counts the parts whose first list has not ended.
func (s *Source) Progress() health.Progress {
	pending := s.store.Tracker.Untried()
	return health.Progress{Tried: pending == 0, Pending: pending}
}

// Package store keeps a small record of each Kubernetes object, and makes
// snapshots of them. Watches and dumps both fill it.
package store

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// Options are the settings that watches and dumps both take.
type Options struct {
	Name       string   // the kube_cluster label
	Parts      []string // what to read
	Detail     bool     // keep image names and messages, for node detail
	NodeLabels []string // the keys of those to export
	PlayersKey string   // the Agones counter or list that holds players
	Logger     *slog.Logger
	Now        func() time.Time
}

// Store holds the records of one cluster.
type Store struct {
	Name       string
	detail     bool
	simulated  bool // labels and constraints are kept
	nodeLabels []string
	Tracker    *health.Tracker

	feeds    []Feed
	nodeJSON transcoder[corev1.Node]

	mu         sync.Mutex
	nodes      table[kube.NodeRecord]
	pods       table[kube.Pod]
	events     table[eventRecord]
	usage      table[kube.Usage]
	games      games
	scheduling scheduling
	operators  operators

	nodesByName []*kube.NodeRecord // nil after a change
	podIndex    podIndex
	eventLog    eventLog
}

// New returns an empty Store.
func New(options Options) *Store {
	s := &Store{
		Name: options.Name, detail: options.Detail, nodeLabels: options.NodeLabels,
		simulated: slices.Contains(options.Parts, kube.PartBudgets),
		podIndex:  podIndex{},
	}
	s.eventLog = eventLog{
		nodes:  map[string]*nodeEvents{},
		exists: func(node string) bool { return s.nodes.records.get(Key{Name: node}) != nil },
	}
	s.nodes = table[kube.NodeRecord]{mu: &s.mu, reduce: s.reduceNode, changed: s.nodeChanged, same: equalRecords[kube.NodeRecord]}
	s.pods = table[kube.Pod]{mu: &s.mu, reduce: newPodReducer(s.simulated).reduce, changed: s.podIndex.change, same: samePod}
	s.events = table[eventRecord]{mu: &s.mu, reduce: s.reduceEvent, changed: s.eventLog.change}
	s.usage = table[kube.Usage]{mu: &s.mu, reduce: reduceUsage, changed: func(_, _ *kube.Usage, _ bool) {}}
	s.games.setUp(&s.mu, options)
	s.scheduling.setUp(&s.mu)
	s.operators.setUp(&s.mu)

	s.feeds = slices.DeleteFunc(s.table(), func(f Feed) bool { return !slices.Contains(options.Parts, f.Part) })
	var parts []health.Spec
	for _, name := range options.Parts {
		optional := slices.ContainsFunc(s.feeds, func(f Feed) bool { return f.Part == name && f.Optional })
		parts = append(parts, health.Spec{Name: name, Optional: optional})
	}
	s.Tracker = health.NewTracker(options.Logger, options.Now, parts)
	return s
}

// NodeRecords returns the nodes in no order, stale or not.
func (s *Store) NodeRecords() []*kube.NodeRecord {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(s.nodes.records.values)
}

// Snapshot holds the parts that have been listed and that fresh accepts.
func (s *Store) Snapshot(fresh func(health.Part) bool) *kube.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.feeds {
		s.Tracker.SetIncomplete(f.Part, f.Sink.incomplete())
	}
	snapshot := &kube.Snapshot{Name: s.Name, Parts: s.Tracker.Parts(), Skipped: s.Tracker.SkippedParts(), Pending: s.Tracker.PendingParts()}
	known := func(part string, listed bool) bool {
		return listed && slices.ContainsFunc(snapshot.Parts, func(p health.Part) bool { return p.Name == part && fresh(p) })
	}
	snapshot.Known = kube.Known{
		Nodes:  known(kube.PartNodes, s.nodes.records != nil),
		Pods:   known(kube.PartPods, s.pods.records != nil),
		Events: known(kube.PartEvents, s.events.records != nil),
		Usage:  known(kube.PartUsage, s.usage.records != nil),
	}
	if snapshot.Known.Nodes {
		snapshot.Nodes = s.snapshotNodes(snapshot.Known)
	}
	if snapshot.Known.Pods {
		snapshot.Unscheduled = s.podIndex.allocation("")
	}
	snapshot.Scheduling = s.scheduling.snapshot(func(part string) bool { return known(part, true) })
	snapshot.Operators = s.operators.snapshot(func(part string) bool { return known(part, true) })
	s.games.fill(snapshot, known, func(namespace, name string) string {
		if pod := s.pods.records.get(Key{Namespace: namespace, Name: name}); pod != nil && snapshot.Known.Pods {
			return pod.Node
		}
		return ""
	})
	return snapshot
}

func (s *Store) nodeChanged(before, after *kube.NodeRecord, baseline bool) {
	s.nodesByName = nil
	s.eventLog.nodeChanged(before, after, baseline)
}

func (s *Store) snapshotNodes(known kube.Known) []kube.Node {
	if s.nodesByName == nil {
		s.nodesByName = slices.SortedFunc(s.nodes.records.values, func(a, b *kube.NodeRecord) int { return cmp.Compare(a.Name, b.Name) })
	}
	nodes := make([]kube.Node, 0, len(s.nodesByName))
	noEvents := expectedEvents()
	for _, record := range s.nodesByName {
		n := kube.Node{NodeRecord: record}
		if known.Pods {
			n.Allocation = s.podIndex.allocation(n.Name)
		}
		if usage := s.usage.records.get(Key{Name: n.Name}); known.Usage && usage != nil {
			n.Usage = *usage
		}
		if known.Events {
			n.EventCounts = noEvents
		}
		if events := s.eventLog.nodes[n.Name]; known.Events && events != nil {
			n.EventCounts = events.counts
			if s.detail {
				n.RecentEvents = events.recent()
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

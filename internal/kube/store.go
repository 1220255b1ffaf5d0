package kube

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
)

// Options are the settings that watches and dumps both take.
type Options struct {
	Name   string   // the kube_cluster label
	Parts  []string // what to read
	Detail bool     // keep image names and messages, for node detail
	Logger *slog.Logger
	Now    func() time.Time
}

// store holds the records of one cluster.
type store struct {
	name    string
	detail  bool
	tracker *health.Tracker

	mu      sync.Mutex
	nodes   table[NodeRecord]
	pods    table[Pod]
	events  table[Event]
	usage   table[Usage]
	servers table[GameServer]
	sets    table[setRecord]

	podIndex podIndex
	eventLog eventLog
	fleet    fleet
}

func newStore(options Options) *store {
	s := &store{
		name: options.Name, detail: options.Detail,
		tracker:  health.NewTracker(options.Logger, options.Now, options.Parts),
		podIndex: podIndex{},
		fleet:    fleet{sets: map[key]*setState{}, now: options.Now},
	}
	s.eventLog = eventLog{
		nodes:  map[string]*nodeEvents{},
		exists: func(node string) bool { return s.nodes.records[key{name: node}] != nil },
	}
	s.nodes = table[NodeRecord]{mu: &s.mu, reduce: s.reduceNode, changed: s.eventLog.nodeChanged}
	s.pods = table[Pod]{mu: &s.mu, reduce: newPodReducer().reduce, changed: s.podIndex.change}
	s.events = table[Event]{mu: &s.mu, reduce: s.reduceEvent, changed: s.eventLog.change}
	s.usage = table[Usage]{mu: &s.mu, reduce: reduceUsage, changed: func(_, _ *Usage, _ bool) {}}
	s.servers = table[GameServer]{mu: &s.mu, reduce: reduceGameServer, changed: s.fleet.serverChanged}
	s.sets = table[setRecord]{mu: &s.mu, reduce: reduceSet, changed: s.fleet.setChanged}
	return s
}

// NodeRecords returns the nodes in no order, stale or not.
func (s *store) NodeRecords() []*NodeRecord {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.nodes.records))
}

// snapshot holds the parts that have been listed and that fresh accepts.
func (s *store) snapshot(fresh func(health.Part) bool) *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := &Snapshot{Name: s.name, Parts: s.tracker.Parts()}
	known := func(part string, listed bool) bool {
		return listed && slices.ContainsFunc(snapshot.Parts, func(p health.Part) bool { return p.Name == part && fresh(p) })
	}
	snapshot.Known = Known{
		Nodes:          known(PartNodes, s.nodes.records != nil),
		Pods:           known(PartPods, s.pods.records != nil),
		Events:         known(PartEvents, s.events.records != nil),
		Usage:          known(PartUsage, s.usage.records != nil),
		GameServers:    known(PartGameServers, s.servers.records != nil),
		GameServerSets: known(PartGameServerSets, s.sets.records != nil),
	}
	if snapshot.Known.Nodes {
		snapshot.Nodes = s.snapshotNodes(snapshot.Known)
	}
	if snapshot.Known.Pods {
		snapshot.Unscheduled = s.podIndex.allocation("")
	}
	snapshot.GameSets = s.fleet.snapshot(snapshot.Known, func(k key) string {
		if pod := s.pods.records[k]; pod != nil && snapshot.Known.Pods {
			return pod.Node
		}
		return ""
	})
	return snapshot
}

func (s *store) snapshotNodes(known Known) []Node {
	nodes := make([]Node, 0, len(s.nodes.records))
	noEvents := expectedEvents()
	for _, record := range slices.SortedFunc(maps.Values(s.nodes.records), func(a, b *NodeRecord) int { return cmp.Compare(a.Name, b.Name) }) {
		n := Node{NodeRecord: record}
		if known.Pods {
			n.Allocation = s.podIndex.allocation(n.Name)
		}
		if usage := s.usage.records[key{name: n.Name}]; known.Usage && usage != nil {
			n.Usage = *usage
		}
		switch events := s.eventLog.nodes[n.Name]; {
		case !known.Events:
		case events == nil:
			n.EventCounts = noEvents
		case s.detail:
			n.EventCounts, n.RecentEvents = events.counts, events.recent()
		default:
			n.EventCounts = events.counts
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// Package outage says what happens when hosts go away. It is the only place that
// does: metrics, findings and plans only put its outcomes into words. It is a
// pure function of a snapshot, and its outcomes are plain values.
//
// An outcome is worked out in two steps. First come the facts: what stops, and what the
// simulations of HA, Ceph and the scheduler make of that. Then each assessor turns
// some facts into causes, and the answer follows from the weights of the causes.
package outage

import (
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Model is a snapshot, indexed for any number of scenarios. Each index is built when it is first needed.
// Only Fork is safe for concurrent use.
type Model struct {
	snapshot        *stack.Snapshot
	guests          func() map[*proxmox.Host][]*proxmox.Guest
	clusters        []*cluster
	guestSimulators map[*proxmox.Snapshot]func() *guests.Cluster
	storage         func() *storage.Index
}

// Mode is how hosts go away.
type Mode uint8

// The modes.
const (
	Loss        Mode = iota // they stop now, unprepared
	Maintenance             // one host is emptied as far as it can be, and then rebooted
)

// Scenario is a question about hosts that go away together.
type Scenario struct {
	Hosts []Target
	Mode  Mode
	Terms Terms
	// CopyDisks has maintenance also move the guests whose local disks must be copied in full.
	CopyDisks bool
	// OnlyGuests, unless it is nil, has the VMIDs of the only guests that may still run on the hosts.
	OnlyGuests map[int]bool
	// Earlier is the same scenario's outcome in a model that this one was made from, or nil. Its simulation
	// of pods is taken over for each cluster in which nothing that it rests on has changed.
	Earlier *Outcome
}

// Outcome is what follows from a Scenario. It must not be changed.
type Outcome struct {
	Mode       Mode
	Terms      Terms
	Proxmox    []*ProxmoxOutcome // of the clusters that lose a host
	Kubernetes []*KubeOutcome
	Causes     []Cause // all that bears on the answer, accepted or not
}

// New indexes a snapshot. One without a placement has no hosts to lose.
func New(snapshot *stack.Snapshot) *Model { return newModel(snapshot, nil) }

// For indexes another snapshot: a later one, or one that Snapshot.With has made. It shares with the model
// each index of pods that provably still holds, so the two are not safe for concurrent use together.
func (m *Model) For(snapshot *stack.Snapshot) *Model {
	if m.snapshot.Placement == nil || snapshot.Placement == nil {
		return New(snapshot)
	}
	next := newModel(snapshot, m.clusters)
	next.storage = sync.OnceValue(func() *storage.Index { return m.storage().On(snapshot.Placement) })
	return next
}

// Fork returns a model of the same snapshot for another goroutine. It shares the indexes, but not the large simulator of pods.
func (m *Model) Fork() *Model {
	fork := *m
	fork.clusters = make([]*cluster, len(m.clusters))
	for i, c := range m.clusters {
		fork.clusters[i] = new(*c)
		fork.clusters[i].work = newWorkspace(fork.clusters[i])
	}
	return &fork
}

func newModel(snapshot *stack.Snapshot, earlier []*cluster) *Model {
	m := &Model{
		snapshot:        snapshot,
		guests:          sync.OnceValue(func() map[*proxmox.Host][]*proxmox.Guest { return guestsByHost(snapshot) }),
		guestSimulators: map[*proxmox.Snapshot]func() *guests.Cluster{},
		storage:         sync.OnceValue(func() *storage.Index { return storage.New(snapshot.Placement) }),
	}
	for _, source := range snapshot.Proxmox {
		m.guestSimulators[source] = sync.OnceValue(func() *guests.Cluster { return guests.NewCluster(source.Cluster) })
	}
	if snapshot.Placement != nil {
		for i := range snapshot.Placement.Clusters {
			m.clusters = append(m.clusters, newCluster(&snapshot.Placement.Clusters[i], earlier))
		}
	}
	return m
}

func guestsByHost(snapshot *stack.Snapshot) map[*proxmox.Host][]*proxmox.Guest {
	byHost := map[*proxmox.Host][]*proxmox.Guest{}
	for _, source := range snapshot.Proxmox {
		if source.Cluster == nil {
			continue
		}
		for i, residents := range source.Cluster.GuestsByHost() {
			byHost[&source.Cluster.Hosts[i]] = residents
		}
	}
	return byHost
}

// Snapshot returns what the model indexes.
func (m *Model) Snapshot() *stack.Snapshot { return m.snapshot }

// Guests returns the simulation of a Proxmox cluster's guests, for questions about single moves.
func (m *Model) Guests(source *proxmox.Snapshot) *guests.Cluster { return m.guestSimulators[source]() }

// Storage returns what serves each storage and volume.
func (m *Model) Storage() *storage.Index { return m.storage() }

// Assess works out a scenario.
func (m *Model) Assess(s Scenario) *Outcome {
	var o *Outcome
	if s.Mode == Maintenance {
		o = m.maintain(s)
	} else {
		o = m.lose(s)
	}
	o.Terms = s.Terms
	m.addCauses(o, s)
	return o
}

func (m *Model) lose(s Scenario) *Outcome {
	o := m.Estimate(s.Hosts...)
	var lost []*placement.Host
	for _, p := range o.Proxmox {
		lost = append(lost, p.Hosts...)
	}
	chain := m.storage().Follow(lost, nil)
	for _, p := range o.Proxmox {
		p.Chain = chain
		p.simulateLoss(m.Guests(p.Source))
	}
	for i, k := range o.Kubernetes {
		// Nodes on other hosts go too if their guests hang.
		if reached := chain.Reached(); len(reached) > len(lost) {
			k = m.clusters[i].newOutcome(reached, stopsWith(chain))
			k.Hosts = lost
			o.Kubernetes[i] = k
		}
		k.Chain = chain
		m.clusters[i].simulateLoss(k, s.Earlier)
		k.followOperators(Loss)
	}
	return o
}

// Estimate gives the facts of a loss that are cheap enough for a scrape. It has no fates, no causes and so no answer.
func (m *Model) Estimate(targets ...Target) *Outcome {
	o := &Outcome{}
	var lost []*placement.Host
	for _, t := range targets {
		if t.Host != nil && !slices.Contains(lost, t.Host) {
			lost = append(lost, t.Host)
		}
	}
	if len(lost) == 0 {
		return o
	}
	for _, source := range m.snapshot.Proxmox {
		hosts := slices.DeleteFunc(slices.Clone(lost), func(h *placement.Host) bool { return h.Source != source })
		if len(hosts) > 0 {
			p := m.newProxmoxOutcome(hosts)
			p.sumMemory()
			o.Proxmox = append(o.Proxmox, p)
		}
	}
	for _, c := range m.clusters {
		o.Kubernetes = append(o.Kubernetes, c.newOutcome(lost, goesWith(lost, nil)))
	}
	return o
}

// EachHost assesses the loss of each host alone, in the placement's order. It gives none without
// a placement. Earlier is what it gave in the model that this one was made from, or nil.
func (m *Model) EachHost(terms Terms, earlier []*Outcome) []*Outcome {
	if m.snapshot.Placement == nil {
		return nil
	}
	outcomes := make([]*Outcome, len(m.snapshot.Placement.Hosts))
	for i := range outcomes {
		s := LossOf(&m.snapshot.Placement.Hosts[i])
		s.Terms = terms
		if i < len(earlier) {
			s.Earlier = earlier[i]
		}
		outcomes[i] = m.Assess(s)
	}
	return outcomes
}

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

// Model is a snapshot, indexed for any number of scenarios. It is not safe for concurrent use.
type Model struct {
	snapshot *stack.Snapshot
	guests   map[*proxmox.Host][]*proxmox.Guest
	clusters []*cluster
	// The simulations index a cluster when they first run, since a scrape needs neither.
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
	// Earlier is the same scenario's outcome in another snapshot, or nil. Its simulation of
	// pods is taken over for each cluster in which nothing that it rests on has changed.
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

// New indexes a snapshot, which must have a placement.
func New(snapshot *stack.Snapshot) *Model { return newModel(snapshot, nil) }

// newModel takes over from the clusters of another model what still holds.
func newModel(snapshot *stack.Snapshot, earlier []*cluster) *Model {
	m := &Model{
		snapshot: snapshot, guests: map[*proxmox.Host][]*proxmox.Guest{},
		guestSimulators: map[*proxmox.Snapshot]func() *guests.Cluster{},
		storage:         sync.OnceValue(func() *storage.Index { return storage.New(snapshot.Placement) }),
	}
	for _, source := range snapshot.Proxmox {
		if source.Cluster == nil {
			continue
		}
		m.guestSimulators[source] = sync.OnceValue(func() *guests.Cluster { return guests.NewCluster(source.Cluster) })
		for i := range source.Cluster.Guests {
			g := &source.Cluster.Guests[i]
			h := source.Cluster.Host(g.Host)
			m.guests[h] = append(m.guests[h], g)
		}
	}
	for i := range snapshot.Placement.Clusters {
		m.clusters = append(m.clusters, newCluster(&snapshot.Placement.Clusters[i], earlier))
	}
	return m
}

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

// EachHost assesses the loss of each host alone, in the placement's order. It gives none
// without a placement. Earlier is what it gave for another snapshot, or nil.
func EachHost(snapshot *stack.Snapshot, terms Terms, earlier []*Outcome) []*Outcome {
	if snapshot.Placement == nil {
		return nil
	}
	m := New(snapshot)
	outcomes := make([]*Outcome, len(snapshot.Placement.Hosts))
	for i := range outcomes {
		s := LossOf(&snapshot.Placement.Hosts[i])
		s.Terms = terms
		if i < len(earlier) {
			s.Earlier = earlier[i]
		}
		outcomes[i] = m.Assess(s)
	}
	return outcomes
}

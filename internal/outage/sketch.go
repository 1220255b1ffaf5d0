package outage

import (
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Sketch finds the harms of a loss, and nothing else, quickly enough for a search. It leaves out the simulation
// of the scheduler, from which only costs, notes and gaps follow. Like a Model, it is not safe for concurrent use.
type Sketch struct{ model *Model }

// For indexes a snapshot that Snapshot.With has made from the model's. It shares the model's indexes of pods where they still hold.
func (m *Model) For(snapshot *stack.Snapshot) *Model { return newModel(snapshot, m.clusters) }

// Sketch is For, for a search.
func (m *Model) Sketch(snapshot *stack.Snapshot) Sketch {
	next := m.For(snapshot)
	next.storage = sync.OnceValue(func() *storage.Index { return m.storage().On(snapshot.Placement) })
	for _, c := range next.clusters {
		c.harmsOnly = true
	}
	return Sketch{model: next}
}

// Harms returns the causes that make the loss of a host a no.
func (s Sketch) Harms(h *placement.Host, terms Terms) []Cause {
	scenario := LossOf(h)
	scenario.Terms = terms
	return s.model.Assess(scenario).Harms()
}

// Harms returns the causes that make the answer no.
func (o *Outcome) Harms() []Cause {
	return slices.DeleteFunc(o.Open(), func(c Cause) bool { return c.Weight() != Harm })
}

// hasSamePods reports whether an index of the other cluster's pods holds for this one too.
func (c *cluster) hasSamePods(other *cluster) bool {
	return other.podsKnown() && c.DiffersOnlyInHosts(other.Cluster)
}

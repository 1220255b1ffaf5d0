package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Sketch finds the harms of a loss, and nothing else, quickly enough for a search. It leaves out the simulation
// of the scheduler, from which only costs, notes and gaps follow. Like a Model, it is not safe for concurrent use.
type Sketch struct{ model *Model }

// Sketch is For, for a search.
func (m *Model) Sketch(snapshot *stack.Snapshot) Sketch {
	next := m.For(snapshot)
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

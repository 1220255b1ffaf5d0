package plan

import (
	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// SetZone has the zone label of some nodes name the host that they have moved to.
type SetZone struct {
	Nodes
	Zone string
}

// Changes implements Action.
func (a SetZone) Changes() []stack.Change {
	changes := make([]stack.Change, len(a.Names))
	for i, name := range a.Names {
		changes[i] = stack.SetZone{KubeCluster: a.Source.Name, Node: name, Zone: a.Zone}
	}
	return changes
}

// Migration returns the action of an advised move.
func Migration(m advice.Move) Migrate {
	return Migrate{
		Guest: Guest{Source: m.Source, Guest: m.Guest}, From: m.Guest.Host, To: m.To,
		ThroughHA: m.Route.HA, LocalDisks: m.Route.LocalDisks, Copies: m.Route.Copies,
	}
}

// MoveSteps returns the steps of an advised move. The next move must wait until the nodes of a container are back.
func MoveSteps(snapshot *stack.Snapshot, m advice.Move) []Step {
	steps := []Step{{Action: Migration(m), RunOn: m.Guest.Host, Timeout: moveTimeout(m.Route.Result)}}
	for _, n := range m.Nodes(snapshot) {
		node := Nodes{Source: n.Source, Names: []string{n.Name}}
		if m.Route.Fate == guests.Restarts && n.Up {
			steps = append(steps, Step{Action: WaitNodes{Nodes: node}, Timeout: settleTimeout})
		}
		if n.HasHostAsZone {
			steps = append(steps, Step{Action: SetZone{Nodes: node, Zone: m.To}, Timeout: commandTimeout})
		}
	}
	return steps
}

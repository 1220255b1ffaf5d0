package plan

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// gate lists the guests that later steps stop. What it accepts is worked out once all steps are known.
func (b *builder) gate(running []int) stage {
	return stage{do: []Step{b.anywhere(Gate{OnlyGuests: running}, settleTimeout)}}
}

// Emptied returns the round's gate, and the stack as the steps before that leave it, on paper.
func (r *Round) Emptied(before *stack.Snapshot, scratch *stack.Scratch) (Gate, *stack.Snapshot, error) {
	at := r.gateIndex()
	var changes []stack.Change
	for _, s := range r.Steps[:at] {
		changes = append(changes, s.Action.Changes()...)
	}
	emptied, err := before.WithIn(scratch, changes...)
	return r.Steps[at].Action.(Gate), emptied, err
}

func (r *Round) gateIndex() int {
	return slices.IndexFunc(r.Steps, func(s Step) bool {
		_, isGate := s.Action.(Gate)
		return isGate
	})
}

// Question returns what the gate asks about a host.
func (g Gate) Question(host outage.Target) outage.Scenario {
	s := outage.Scenario{Hosts: []outage.Target{host}, Terms: outage.Terms{Strict: true, Accept: g.Accept}, OnlyGuests: map[int]bool{}}
	for _, vmid := range g.OnlyGuests {
		s.OnlyGuests[vmid] = true
	}
	return s
}

// workOutGate asks the gate's question of the emptied snapshot, and has the gate accept exactly what that
// leaves. A cause that the round has not listed joins its outcome, so it is shown, and blocks it if it is a harm.
func (p planner) workOutGate(r *Round) error {
	gate, emptied, err := r.Emptied(p.Snapshot, p.scratch)
	if err != nil {
		return err
	}
	question := gate.Question(outage.TargetOf(emptied.Placement.Host(r.Target.PVECluster, r.Target.Name)))
	// The gate will accept each gap that is left, and then sees what the gap kept an assessor from finding.
	question.Terms.Accept = []outage.Key{{Kind: outage.SourceDown}, {Kind: outage.LossUnknown}, {Kind: outage.NotChecked}}

	listed := map[outage.Key]bool{}
	for _, c := range r.Outcome.Causes {
		listed[c.Key()] = true
	}
	outcome := *r.Outcome
	outcome.Causes = slices.Clip(outcome.Causes)
	for _, c := range p.model.For(emptied).Assess(question).Causes {
		if c.Weight() == outage.Note {
			continue
		}
		key := c.Key()
		if !listed[key] {
			outcome.Causes = append(outcome.Causes, c)
			*p.scratch = stack.Scratch{} // the cause points into the copy, so the next round must not overwrite that
		}
		if !p.Options.PodNames {
			key.Pod = ""
		}
		gate.Accept = append(gate.Accept, key)
	}
	gate.Accept = distinct(gate.Accept)
	r.Steps[r.gateIndex()].Action = gate
	r.Outcome = &outcome
	return nil
}

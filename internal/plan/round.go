package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// The timeouts of the steps, before Options.TimeoutFactor.
const (
	commandTimeout   = 2 * time.Minute
	settleTimeout    = 10 * time.Minute // for HA, nodes and the gate to catch up
	bootTimeout      = 20 * time.Minute // a server's firmware alone can take ten
	migrationTimeout = 30 * time.Minute // for one guest
	wholeTimeout     = 30 * time.Minute
	upgradeTimeout   = time.Hour
	drainTimeout     = 15 * time.Minute // for one node, besides the longest grace period of its pods
	longTimeout      = 6 * time.Hour    // for backups, players, and disks or replicas that are copied
)

// stage is some steps, and those that take them back.
type stage struct {
	do []Step
	// In undo, and in a step of do that takes another back, Undoes counts from the stage's first step.
	undo []Step
}

// undoing makes each step take back the first step of its stage.
func undoing(steps ...Step) []Step {
	for i := range steps {
		steps[i].Undoes = 1
	}
	return steps
}

// builder makes the steps of one round.
type builder struct {
	planner
	outcome *outage.Outcome
	host    *placement.Host
	proxmox *outage.ProxmoxOutcome
}

// steps does the stages in order, and then undoes them in reverse.
func (p planner) steps(r *Round) []Step {
	b := &builder{planner: p, outcome: r.Outcome, host: r.Target.Host, proxmox: r.Outcome.Proxmox[0]}
	stages := b.stages()
	var steps []Step
	starts := make([]int, len(stages))
	add := func(stage int, more []Step) {
		for _, s := range more {
			if len(stages[stage].do) == 0 {
				s.Undoes = 0
			} else if s.Undoes > 0 {
				s.Undoes += starts[stage]
			}
			steps = append(steps, s)
		}
	}
	for i, s := range stages {
		starts[i] = len(steps)
		add(i, s.do)
	}
	for i, s := range slices.Backward(stages) {
		add(i, s.undo)
	}
	return append(steps, b.waitWhole())
}

// stages puts the gate before the last guests stop, since those may be its API server or its router.
func (b *builder) stages() []stage {
	moves := slices.Concat([]stage{b.haMaintenance()}, b.migrations())
	drains := b.drains()
	stops := b.shutdowns()
	emptying := slices.Concat(moves, drains)
	if len(stops.beforeMoves) > 0 || b.restartsNodes() {
		emptying = slices.Concat(drains, stops.beforeMoves, moves)
	}
	return slices.Concat(
		[]stage{b.afterOthers(), b.waitForTasks(), b.downloadUpdates(), b.noOut()},
		emptying,
		[]stage{b.askCeph(), b.gate(stops.atGate)},
		stops.afterGate,
		[]stage{b.upgrade(stops.atReboot), b.reboot(stops.atReboot)},
	)
}

func (b *builder) scaled(timeout time.Duration) time.Duration {
	return max(time.Duration(float64(timeout)*cmp.Or(b.Options.TimeoutFactor, 1)).Round(time.Second), time.Second)
}

func (b *builder) anywhere(a Action, timeout time.Duration) Step {
	return Step{Action: a, Timeout: b.scaled(timeout)}
}

func (b *builder) onHost(a Action, timeout time.Duration) Step {
	return Step{Action: a, RunOn: b.host.Name, Timeout: b.scaled(timeout)}
}

func (b *builder) afterOthers() stage {
	if len(b.Rounds) == 0 {
		return stage{}
	}
	return stage{do: []Step{b.anywhere(Replan{After: b.Rounds[len(b.Rounds)-1].Name, Missing: b.missing}, wholeTimeout)}}
}

package advice

import (
	"cmp"
	"context"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Work is counted in units of about a microsecond of CPU.
const (
	maxWork      = 10_000_000
	workPerPaper = 100 // to assess a stack on paper, besides what follows
	workPerGuest = 1   // and for each node
	podsPerWork  = 100
)

// search is one search, and what it has learned.
type search struct {
	*board
	ctx     context.Context
	options Options
	model   *outage.Model
	only    map[*proxmox.Guest]bool // unless it is nil, the only guests that may move

	goals     []*goal // in the order in which they were met
	goalOf    map[outage.Key]*goal
	conflicts []*conflict
	probes    map[string][]outage.Key // see harmsOf
	scratch   stack.Scratch           // for those

	restartHarms map[*unit]outage.Cause // see restartHarm

	work, workLimit int
	paperWork       int // of one assessment
	placements      int // that have been assessed
	cutShort        bool
}

func newSearch(ctx context.Context, snapshot *stack.Snapshot, model *outage.Model, options Options) (*search, error) {
	b, err := options.WhatIf.newBoard(snapshot)
	if err != nil {
		return nil, err
	}
	s := &search{
		board: b, ctx: ctx, options: options, model: model,
		goalOf: map[outage.Key]*goal{}, probes: map[string][]outage.Key{}, restartHarms: map[*unit]outage.Cause{},
		workLimit: int(maxWork * cmp.Or(options.Effort, 1)), paperWork: workToAssess(b.base),
	}
	if err := s.removeHosts(snapshot); err != nil {
		return nil, err
	}
	s.addVMs()
	s.keepHARules()
	return s, nil
}

func workToAssess(snapshot *stack.Snapshot) int {
	things, pods := 0, 0
	for _, source := range snapshot.Proxmox {
		if source.Cluster != nil {
			things += len(source.Cluster.Guests)
		}
	}
	for _, source := range snapshot.Kubernetes {
		things += len(source.Nodes)
		for i := range source.Nodes {
			if on := source.Nodes[i].Allocation; on != nil {
				pods += len(on.Pods)
			}
		}
	}
	return workPerPaper + things*workPerGuest + pods/podsPerWork
}

// hasUsed reports whether the search has used a share of its work, or nobody waits for it any more.
func (s *search) hasUsed(share float64) bool {
	return float64(s.work) >= share*float64(s.workLimit) || s.ctx.Err() != nil
}

func (s *search) report() {
	if s.options.Progress != nil {
		s.options.Progress(s.placements)
	}
}

// assess returns a function that gives the harms of each host's loss in a layout.
func (s *search) assess(l layout) func(*host) []outage.Cause { return s.assessIn(&stack.Scratch{}, l) }

// assessIn is assess for causes that are not used once the scratch is used again.
func (s *search) assessIn(scratch *stack.Scratch, l layout) func(*host) []outage.Cause {
	s.work += s.paperWork
	s.placements++
	s.report()
	paper := s.paperIn(scratch, l)
	sketch := s.model.Sketch(paper)
	return func(h *host) []outage.Cause {
		if h.removed || !h.Up() {
			return nil
		}
		s.work += s.paperWork / 2
		return sketch.Harms(h.in(paper), s.options.Terms)
	}
}

// run returns the best solution that it finds.
func (s *search) run() solution {
	s.lookAtStart(func(outage.Cause) bool { return true })
	return s.improve()
}

// lookAtStart makes a goal of each harm that there is now. Only those that are wanted are to be mended.
func (s *search) lookAtStart(wanted func(outage.Cause) bool) {
	if len(s.removals) > 0 {
		return // what is left of the cluster has harms of its own; see goalFor
	}
	harmsOf := s.assess(s.home())
	for _, h := range s.hosts {
		harms := harmsOf(h)
		h.guarded = len(harms) == 0 && h.like == ""
		for _, c := range harms {
			if s.goalOf[anywhere(c)] == nil {
				g := s.goalFor(c)
				g.weight = harmWeight
				g.hopeless = !wanted(c)
			}
		}
	}
}

// improve solves and learns in turn, until a solution holds.
func (s *search) improve() solution {
	found := s.solve()
	for !found.leavesUnplaced() && (s.learnFrom(found.layout, s.hosts...) || s.learnFromSteps(found)) {
		found = s.solve()
		if s.hasUsed(1) {
			s.cutShort = true
			return s.keepSafeMoves(found)
		}
	}
	s.cutShort = s.cutShort || found.cutShort
	return found
}

// learnFromSteps looks at the target of each move but the last, and reports whether that has shown a new conflict.
func (s *search) learnFromSteps(found solution) bool {
	if len(s.removals) > 0 {
		return false
	}
	learned := false
	l := s.home()
	for _, step := range found.steps[:max(len(found.steps)-1, 0)] {
		to := found.layout[step.unit.index]
		l[step.unit.index] = to
		// What is on the target in the end has been assessed already, and fewer guests do no more harm.
		if slices.ContainsFunc(s.on(l, to), func(u *unit) bool { return found.layout[u.index] != to }) {
			learned = s.learnFrom(l, to) || learned
		}
	}
	return learned
}

// keepSafeMoves takes a solution that has not been assessed, and drops each move that Proxmox would refuse or that does a new harm.
func (s *search) keepSafeMoves(found solution) solution {
	if len(s.removals) > 0 || found.leavesUnplaced() {
		return found
	}
	kept := solution{layout: s.home()}
	state := s.newState()
	for _, next := range found.steps {
		to := found.layout[next.unit.index]
		if s.ctx.Err() != nil || !state.allows(s, next.unit, to) {
			continue
		}
		l := kept.layout.with(to, next.unit)
		if !slices.ContainsFunc(s.assess(l)(to), func(c outage.Cause) bool { return s.goalFor(c).isNewOn(to) }) {
			kept.layout = l
			kept.steps = append(kept.steps, step{unit: next.unit})
			state = state.after(s, next.unit, to)
		}
	}
	return kept
}

// start returns the solution that moves nothing.
func (s *search) start() solution { return solution{layout: s.home()} }

// moves returns the migrations of a solution.
func (s *search) moves(found solution) []Move {
	var moves []Move
	for _, step := range found.steps {
		u, to := step.unit, found.layout[step.unit.index]
		for i, g := range u.guests {
			moves = append(moves, Move{
				Source: u.home.Source, Guest: g, To: to.Name, Route: s.routeTo(u, to).ofGuests[i],
				Mends: mendedBy(u, found.layout), EmptiesHost: u.home.removed, Exposes: step.exposes,
			})
		}
	}
	return moves
}

// mendedBy returns a cause for each harm that a unit has a part in at home, and that is gone in the layout.
func mendedBy(u *unit, l layout) []outage.Cause {
	var goals []*goal
	var causes []outage.Cause
	for _, c := range u.conflicts {
		atHome := !slices.ContainsFunc(c.units, func(other *unit) bool { return other.home != u.home })
		if g := c.goal; atHome && g.weight == harmWeight && g.isMet(l) && !slices.Contains(goals, g) {
			goals = append(goals, g)
			causes = append(causes, g.cause)
		}
	}
	return causes
}

// Change returns the move as a change on paper.
func (m Move) Change() stack.Change {
	return stack.MoveGuest{PVECluster: m.Source.Name, VMID: m.Guest.VMID, To: m.To}
}

// finalChanges returns what turns base into the stack that the advice promises.
func (s *search) finalChanges(moves []Move, l layout) []stack.Change {
	var changes []stack.Change
	for _, m := range moves {
		changes = append(changes, m.Change())
		for _, n := range m.Nodes(s.base) {
			if n.HasHostAsZone {
				changes = append(changes, stack.SetZone{KubeCluster: n.Source.Name, Node: n.Name, Zone: m.To})
			}
		}
	}
	for i, u := range s.units {
		if u.newVM != nil && l[i] != nil {
			changes = append(changes, u.changes(l[i])...)
		}
	}
	return append(changes, s.removals...)
}

// Mend returns the fewest moves of some guests that mend one harm and do no new one, or nil if it finds none. It
// is the search of New, with a small limit. The model is the snapshot's.
func Mend(snapshot *stack.Snapshot, model *outage.Model, harm outage.Cause, movable []*proxmox.Guest) []Move {
	s, err := newSearch(context.Background(), snapshot, model, Options{CopyDisks: true, Effort: 0.1})
	if err != nil {
		return nil // only a what-if can fail
	}
	s.only = map[*proxmox.Guest]bool{}
	for _, g := range movable {
		s.only[g] = true
	}
	s.lookAtStart(func(c outage.Cause) bool { return anywhere(c) == anywhere(harm) })
	found := s.improve()
	if g := s.goalOf[anywhere(harm)]; g == nil || !g.isMet(found.layout) || s.cutShort {
		return nil
	}
	return s.moves(found)
}

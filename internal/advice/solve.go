package advice

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxVisits limits the layouts that one solve looks at.
	maxVisits = 20_000
	// After tieVisits the solver stops looking for a better solution with as many moves as its best.
	tieVisits = 2_000
)

// solution is a layout, and an order of moves that leads to it.
type solution struct {
	layout   layout
	steps    []step
	score    score
	cutShort bool // the solver did not try everything
}

func (s solution) leavesUnplaced() bool { return s.score.givenUp >= placingWeight }

// score is how good a solution is. Each field counts only where those before it are equal.
type score struct {
	givenUp  int // the weight of the goals that it misses
	exposes  int // 1 if one of its steps does a new harm until a later one
	moves    int
	restarts int
	copied   float64
	room     float64 // the least free memory that a target is left with
}

func (a score) compare(b score) int {
	return cmp.Or(
		cmp.Compare(a.givenUp, b.givenUp), cmp.Compare(a.exposes, b.exposes), cmp.Compare(a.moves, b.moves),
		cmp.Compare(a.restarts, b.restarts), cmp.Compare(a.copied, b.copied), cmp.Compare(b.room, a.room),
	)
}

// solver finds the best solution to some conflicts, by branch and bound. Each unit moves at most once.
//
// It takes one problem of its layout, which is a conflict or a host that is overfull, and tries in turn each move
// that could solve it, and then to give its goal up. A move that brings a problem of its own is a detour. So that
// long chains of detours cannot use up its work, it first allows none, then one, and so on.
type solver struct {
	*search
	conflicts []*conflict
	// firstWillDo ends it at the first layout that misses no goal, whatever its order.
	firstWillDo bool

	layout     layout
	taken      []*route  // the moves that lead to layout
	free       []float64 // bytes, by host
	arrivals   []int     // by host
	score      score
	detours    int // that are still allowed
	lackDetour bool
	visits     int
	best       solution
}

func (s *search) newSolver(conflicts []*conflict) *solver {
	v := &solver{search: s, conflicts: conflicts, layout: s.home(), arrivals: make([]int, len(s.hosts)), best: s.start()}
	for _, h := range s.hosts {
		v.free = append(v.free, h.FreeMemory().Value())
	}
	var missed []*goal
	for _, c := range conflicts {
		if _, open := v.isOpen(c); open && !slices.Contains(missed, c.goal) {
			missed = append(missed, c.goal)
			v.best.score.givenUp += max(c.goal.weight, harmWeight)
		}
	}
	v.best.score.room = math.Inf(1)
	return v
}

// solve returns the best solution to the conflicts that are known.
func (s *search) solve() solution { return s.newSolver(s.conflicts).run() }

// canMeetAlone reports whether moves may meet a goal if no other counts. To know that early keeps the solver from trying it over and over.
func (s *search) canMeetAlone(g *goal) bool {
	v := s.newSolver(g.conflicts)
	v.firstWillDo = true
	found := v.run()
	return found.score.givenUp == 0 || found.cutShort
}

func (v *solver) run() solution {
	for allowed := 0; allowed == 0 || v.lackDetour && !v.isDone(); allowed++ {
		v.detours = allowed
		v.lackDetour = false
		v.visit()
	}
	v.best.cutShort = v.visits >= maxVisits
	return v.best
}

func (v *solver) isDone() bool {
	return v.visits >= maxVisits || v.firstWillDo && v.best.score.givenUp == 0
}

// isOpen returns the host on which the layout has a conflict that still counts.
func (v *solver) isOpen(c *conflict) (*host, bool) {
	h, together := c.where(v.layout)
	return h, together && (!c.goal.givenUp && !c.goal.hopeless || c.goal.isNewOn(h))
}

func (v *solver) hasMoved(u *unit) bool { return v.layout[u.index] != u.home }

// problem is some units of which one must move.
type problem struct {
	units []*unit
	goal  *goal // that can be given up instead, or nil
}

func (v *solver) visit() {
	v.visits++
	v.work += 2 + len(v.conflicts)/16
	next, leastMoves, found := v.nextProblem()
	if !v.canBeatBest(leastMoves) {
		return
	}
	if !found {
		if next = v.finish(); len(next.units) == 0 || !v.canBeatBest(1) || !v.takeDetour() {
			return
		}
		defer func() { v.detours++ }()
	}
	var tried []*route
	for _, c := range v.choices(next.units) {
		if v.isDone() || c.isDetour && !v.takeDetour() {
			break
		}
		v.move(c.route, 1)
		v.visit()
		v.move(c.route, -1)
		if c.isDetour {
			v.detours++
		}
		c.excluded = true
		tried = append(tried, c.route)
	}
	if g := next.goal; g != nil && !v.isDone() && !v.firstWillDo {
		g.givenUp = true
		v.score.givenUp += g.weight
		v.visit()
		v.score.givenUp -= g.weight
		g.givenUp = false
	}
	for _, r := range tried {
		r.excluded = false
	}
}

func (v *solver) takeDetour() bool {
	if v.detours == 0 {
		v.lackDetour = true
		return false
	}
	v.detours--
	return true
}

// nextProblem returns the problem to branch on, and a number of moves that it takes at least to solve them all.
func (v *solver) nextProblem() (next problem, leastMoves int, found bool) {
	counted := map[*unit]bool{}
	consider := func(p problem) {
		p.units = slices.DeleteFunc(slices.Clone(p.units), v.hasMoved)
		// Problems that share no unit take a move each.
		if !slices.ContainsFunc(p.units, func(u *unit) bool { return counted[u] }) {
			for _, u := range p.units {
				counted[u] = true
			}
			if len(p.units) == 0 || p.units[0].newVM == nil {
				leastMoves++
			}
		}
		if !found || p.isMoreUrgent(next) {
			next = p
			found = true
		}
	}
	for _, c := range v.conflicts {
		if h, open := v.isOpen(c); open && c.goal.isNewOn(h) {
			consider(problem{units: c.units})
		} else if open {
			consider(problem{units: c.units, goal: c.goal})
		}
	}
	for _, h := range v.hosts {
		if v.arrivals[h.index] > 0 && v.free[h.index] < 0 {
			consider(problem{units: v.on(v.layout, h)})
		}
	}
	return next, leastMoves, found
}

// isMoreUrgent puts first what cannot be given up, so that a dead end shows at once, and then what leaves the least choice.
func (p problem) isMoreUrgent(other problem) bool {
	if (p.goal == nil) != (other.goal == nil) {
		return p.goal == nil
	}
	return len(p.units) < len(other.units)
}

func (v *solver) canBeatBest(leastMoves int) bool {
	best := v.best.score
	switch moves := v.score.moves + leastMoves; {
	case v.score.givenUp != best.givenUp:
		return v.score.givenUp < best.givenUp
	case best.exposes > 0:
		return true
	case v.visits < tieVisits:
		return moves <= best.moves
	default:
		return moves < best.moves
	}
}

// choice is a move, and what it does to the layout.
type choice struct {
	*route
	isDetour bool
	problems int     // how many more there are afterwards
	room     float64 // that is left on the target
}

// choices returns the moves of some units, the most promising first.
func (v *solver) choices(units []*unit) []choice {
	var choices []choice
	for _, u := range units {
		solved := v.openConflicts(u)
		for _, r := range v.routesOf(u) {
			if r.excluded {
				continue
			}
			v.layout[u.index] = r.to
			brought := v.openConflicts(u)
			v.layout[u.index] = u.home
			room := v.free[r.to.index] - u.needs
			choices = append(choices, choice{route: r, isDetour: brought > 0 || room < 0, problems: brought - solved, room: room})
		}
	}
	v.work += len(choices) / 2
	slices.SortStableFunc(choices, func(a, b choice) int {
		switch {
		case a.isDetour && !b.isDetour:
			return 1
		case b.isDetour && !a.isDetour:
			return -1
		}
		return cmp.Or(
			cmp.Compare(a.problems, b.problems), cmp.Compare(len(a.unit.guests), len(b.unit.guests)),
			cmp.Compare(a.restarts, b.restarts), cmp.Compare(a.copied, b.copied), cmp.Compare(b.room, a.room),
		)
	})
	return choices
}

// openConflicts counts those of the solver's conflicts that a unit is in.
func (v *solver) openConflicts(u *unit) int {
	n := 0
	for _, c := range u.conflicts {
		if _, open := v.isOpen(c); open && (!v.firstWillDo || c.goal == v.conflicts[0].goal) {
			n++
		}
	}
	return n
}

// move makes a move if sign is 1, and takes the last one back if it is -1.
func (v *solver) move(r *route, sign int) {
	u := r.unit
	if sign > 0 {
		v.layout[u.index] = r.to
		v.taken = append(v.taken, r)
	} else {
		v.layout[u.index] = u.home
		v.taken = v.taken[:len(v.taken)-1]
	}
	if u.home != nil {
		v.free[u.home.index] += float64(sign) * u.frees
	}
	v.free[r.to.index] -= float64(sign) * u.needs
	v.arrivals[r.to.index] += sign
	v.score.moves += sign * len(u.guests)
	v.score.restarts += sign * r.restarts
	v.score.copied += float64(sign) * r.copied
}

// finish keeps a layout without problems, if it is the best so far and its moves can be put in an order.
// If they cannot, it returns the units that could make way.
func (v *solver) finish() problem {
	found := solution{layout: slices.Clone(v.layout), score: v.score}
	found.score.room = math.Inf(1)
	for _, r := range v.taken {
		found.score.room = min(found.score.room, v.free[r.to.index])
	}
	if found.score.compare(v.best.score) >= 0 {
		return problem{}
	}
	ordered := true
	if !v.firstWillDo {
		found.steps, ordered = v.order(v.taken)
	}
	if slices.ContainsFunc(found.steps, func(s step) bool { return s.exposes }) {
		found.score.exposes = 1
	}
	if ordered && found.score.compare(v.best.score) < 0 {
		v.best = found
	}
	if ordered {
		return problem{}
	}
	inTheWay := func(u *unit) bool { return !v.hasMoved(u) && u.home != nil && v.arrivals[u.home.index] > 0 }
	return problem{units: slices.DeleteFunc(slices.Clone(v.units), func(u *unit) bool { return !inTheWay(u) })}
}

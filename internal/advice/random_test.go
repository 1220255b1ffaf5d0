package advice_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// The plain stack shares no code with the exporter. It counts, and tries every placement.

type plainGuest struct {
	size          int64
	member, fixed bool
}

type plainWorkload struct {
	on           []int // the guest of each pod
	minAvailable int
}

type plainStack struct {
	hosts     []int64 // their sizes
	guests    []plainGuest
	workloads []plainWorkload
	start     plainPlacement
}

// plainPlacement has the host of each guest.
type plainPlacement [8]int8

func drawStack(r *rand.Rand) plainStack {
	s := plainStack{hosts: make([]int64, 3+r.IntN(2))}
	members := []int{1, 3, 3, 3, 3, 3, 3, 5, 0, 0}[r.IntN(10)]
	nodes := max(members, 3) + r.IntN(3)
	for i := range min(nodes+r.IntN(3), 11-len(s.hosts)) {
		s.guests = append(s.guests, plainGuest{size: 2 << r.IntN(3), member: i < members, fixed: r.IntN(10) == 0})
		// The first hosts get the most, as the oldest do.
		s.start[i] = int8(min(r.IntN(len(s.hosts)), r.IntN(len(s.hosts)+2)))
		s.hosts[s.start[i]] += s.guests[i].size
	}
	for h := range s.hosts {
		s.hosts[h] += []int64{1, 1, 3, 5, 9, 17}[r.IntN(6)]
	}
	for range r.IntN(4) {
		w := plainWorkload{on: r.Perm(nodes)[:2+r.IntN(2)]}
		if r.IntN(20) == 0 {
			w.on[1] = w.on[0]
		}
		if r.IntN(4) == 0 {
			w.minAvailable = len(w.on) - 1
		}
		s.workloads = append(s.workloads, w)
	}
	return s
}

func (s plainStack) lab() *lab {
	l := newLab(s.hosts...)
	names := make([]string, len(s.guests))
	for i, g := range s.guests {
		names[i] = fmt.Sprint("w", i)
		if g.member {
			names[i] = fmt.Sprint("cp", i)
		}
		if added := l.node(names[i], hostName(int(s.start[i])), g.size); g.fixed {
			withDevice(added)
		}
	}
	for i, w := range s.workloads {
		var nodes []string
		for _, guest := range w.on {
			nodes = append(nodes, names[guest])
		}
		l.deploy(fmt.Sprint("app", i), nodes...)
		if w.minAvailable > 0 {
			l.protect(fmt.Sprint("app", i), len(nodes), w.minAvailable)
		}
	}
	return l
}

// harms returns a bit for each thing that the loss of a host stops.
func (s plainStack) harms(p plainPlacement, host int) (set uint) {
	members, left := 0, 0
	for i, g := range s.guests {
		if g.member {
			members++
			if int(p[i]) != host {
				left++
			}
		}
	}
	if members > 0 && 2*left <= members {
		set |= 1
	}
	for i, w := range s.workloads {
		left := 0
		for _, guest := range w.on {
			if int(p[guest]) != host {
				left++
			}
		}
		if left == 0 {
			set |= 2 << (2 * i)
		}
		if left < w.minAvailable {
			set |= 4 << (2 * i)
		}
	}
	return set
}

func (s plainStack) allHarms(p plainPlacement) (set uint) {
	for host := range s.hosts {
		set |= s.harms(p, host)
	}
	return set
}

// isWorse reports whether a placement has a harm that the start lacks, or a harmful host that was harmless.
func (s plainStack) isWorse(p plainPlacement) bool {
	for host := range s.hosts {
		if s.harms(p, host) != 0 && s.harms(s.start, host) == 0 {
			return true
		}
	}
	return s.allHarms(p)&^s.allHarms(s.start) != 0
}

func (s plainStack) canMove(p plainPlacement, guest, to int) bool {
	used := s.guests[guest].size
	for i, g := range s.guests {
		if int(p[i]) == to {
			used += g.size
		}
	}
	return !s.guests[guest].fixed && int(p[guest]) != to && used <= s.hosts[to]
}

// fewestMoves walks through every placement that moves can reach, with no guest moving twice unless twice is set. It returns
// the fewest harms that one which is not worse has, and the fewest moves that lead to such a one.
func (s plainStack) fewestMoves(twice bool) (harms, moves int) {
	harms = bits.OnesCount(s.allHarms(s.start))
	seen := map[plainPlacement]bool{s.start: true}
	for level, depth := []plainPlacement{s.start}, 0; len(level) > 0 && harms > 0; depth++ {
		var next []plainPlacement
		for _, p := range level {
			if n := bits.OnesCount(s.allHarms(p)); n < harms && !s.isWorse(p) {
				harms, moves = n, depth
			}
			for guest := range s.guests {
				for to := range s.hosts {
					moved := p
					moved[guest] = int8(to)
					if (twice || p[guest] == s.start[guest]) && s.canMove(p, guest, to) && !seen[moved] {
						seen[moved] = true
						next = append(next, moved)
					}
				}
			}
		}
		level = next
	}
	return harms, moves
}

// follow makes the advised moves, and fails the test at one that cannot be made, or that does a new harm and does not say so.
func (s plainStack) follow(t *testing.T, a *advice.Advice) plainPlacement {
	t.Helper()
	p := s.start
	for _, m := range a.Moves {
		guest, to := m.Guest.VMID-101, int(m.To[0]-'a')
		if !s.canMove(p, guest, to) {
			t.Errorf("%s cannot move to %s", m.Guest.Name, m.To)
		}
		wasWorse := s.isWorse(p)
		p[guest] = int8(to)
		if s.isWorse(p) && !wasWorse && !m.Exposes {
			t.Errorf("moving %s to %s does a new harm", m.Guest.Name, m.To)
		}
	}
	return p
}

func TestAdviceAgreesWithTryingEveryPlacement(t *testing.T) {
	const stacks = 600
	var mendable, fewest, unmendable, makingWay int
	for seed := range uint64(stacks) {
		s := drawStack(rand.New(rand.NewPCG(seed, 24)))
		a := advise(t, s.lab().snapshot(t), advice.Options{})
		end := s.follow(t, a)
		left := bits.OnesCount(s.allHarms(end))
		wantLeft, wantMoves := s.fewestMoves(true)
		switch {
		case s.isWorse(end):
			t.Error("the stack is worse afterwards")
		case a.Possible != maybe.Is(left == 0) || a.CutShort:
			t.Errorf("possible is %v and cut short is %t, with %d harms left", a.Possible, a.CutShort, left)
		case left != wantLeft:
			t.Errorf("%d harms are left, where %d moves leave %d", left, wantMoves, wantLeft)
		}
		for i, h := range a.Hosts {
			before, after := s.harms(s.start, i) != 0, s.harms(end, i) != 0
			if (h.Before.Answer() == outage.No) != before || (h.After.Answer() == outage.No) != after {
				t.Errorf("%s is %s and then %s, where it does harm: %t and then %t", h.Name, h.Before.Answer(), h.After.Answer(), before, after)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d: %q for %+v", seed, movesOf(a), s)
		}
		if wantLeft > 0 {
			unmendable++
		}
		if wantMoves > 0 {
			mendable++
			if len(a.Moves) == wantMoves {
				fewest++
			}
		} else if len(a.Moves) > 0 {
			t.Fatalf("seed %d: %q mends nothing in %+v", seed, movesOf(a), s)
		}
		if slices.ContainsFunc(a.Moves, func(m advice.Move) bool { return len(m.Mends) == 0 }) {
			makingWay++
		}
	}
	t.Logf("Of %d stacks, moves help %d, the advice has the fewest for %d, a guest makes way in %d, and %d keep a harm",
		stacks, mendable, fewest, makingWay, unmendable)
	if fewest*100 < mendable*95 {
		t.Error("the advice has the fewest moves for under 95%")
	}
	if min(mendable, unmendable, 5*makingWay) < stacks/5 {
		t.Error("the stacks are too much alike to prove much")
	}
}

// drawHA puts some guests under HA, with up to two rules, and some on local disks.
func drawHA(r *rand.Rand, l *lab) {
	var sids []string
	for i := range l.Guests {
		if g := &l.Guests[i]; r.IntN(3) > 0 {
			g.HA = "started"
			sids = append(sids, fmt.Sprint("vm:", g.VMID))
		} else if r.IntN(3) == 0 {
			withLocalDisk(g, 10)
		}
	}
	for i := 0; i < 2 && len(sids) > 1; i++ {
		r.Shuffle(len(sids), func(i, j int) { sids[i], sids[j] = sids[j], sids[i] })
		switch id := fmt.Sprint("rule", i); r.IntN(5) {
		case 0:
			l.rule("node-affinity", id, "resources", sids[0], "nodes", "a,b", "strict", fmt.Sprint(r.IntN(2)))
		case 1:
			l.rule("resource-affinity", id, "resources", sids[0]+","+sids[1], "affinity", "positive")
		case 2:
			l.rule("resource-affinity", id, "resources", sids[0]+","+sids[1], "affinity", "negative")
		}
	}
}

// The plain stack knows no HA, so here the full model judges what the search has found with its sketches.
func TestAdviceDoesNoNewHarmUnderHA(t *testing.T) {
	moves, rules := 0, 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 9))
		l := drawStack(r).lab()
		drawHA(r, l)
		whatIfs := []advice.WhatIf{{}, {}, {AddHosts: []string{"a"}}, {AddVMs: []advice.VM{{Cores: 1, MemoryBytes: 4 * gib}}}}
		a := advise(t, l.snapshot(t), advice.Options{CopyDisks: r.IntN(2) == 0, WhatIf: whatIfs[r.IntN(len(whatIfs))]})
		before, after := map[outage.Key]bool{}, map[outage.Key]bool{}
		for _, h := range a.Hosts {
			addHarms(before, h.Before)
			addHarms(after, h.After)
			if h.Before != nil && h.Before.Answer() != outage.No && h.After.Answer() == outage.No {
				t.Errorf("seed %d: %q makes %s harmful", seed, movesOf(a), h.Name)
			}
			if free := a.After.Placement.Host("lab", h.Name).FreeMemory(); free.Value() < 0 {
				t.Errorf("seed %d: %q overfills %s", seed, movesOf(a), h.Name)
			}
		}
		for key := range after {
			if !before[key] || a.Possible == maybe.Yes {
				t.Errorf("seed %d: %q leaves %+v, and possible is %v", seed, movesOf(a), key, a.Possible)
			}
		}
		if len(a.Moves) > 0 && len(a.NewVMs) == 0 && len(after) >= len(before) {
			t.Errorf("seed %d: %q mends nothing", seed, movesOf(a))
		}
		moves += len(a.Moves)
		rules += len(a.Rules)
	}
	if moves < 100 || rules < 50 {
		t.Errorf("%d moves and %d rules prove little", moves, rules)
	}
}

// addHarms adds the harms of an outcome, which may be nil, whatever their host.
func addHarms(keys map[outage.Key]bool, o *outage.Outcome) {
	if o == nil {
		return
	}
	for _, c := range o.Harms() {
		key := c.Key()
		key.PVEHost = ""
		keys[key] = true
	}
}

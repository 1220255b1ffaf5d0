package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// simulation is one scenario.
type simulation struct {
	*Cluster
	mode  Mode
	going []bool // by node

	moves        []*move        // of the pods on the nodes that go, then of those that wait anyway
	replacements []*replacement // for those moves
	// Pods of a lower priority than this may be preempted.
	victimsBelow int32
	// midway has the worst case count the pods that are evicted, as it must until they are gone.
	midway bool

	candidates map[candidatesKey]*candidates
	domains    map[domainsKey]*domains
	crowds     map[*candidates]*crowd
	rivals     []rival
	// The room for those rivals; and that for the victims too, if there may be any.
	room, roomAmongVictims *room
}

// move is what happens to one pod.
type move struct {
	*pod
	result   Forecast
	presence presence
	asked    bool // it is on a node that goes, and not terminating yet
	replaced bool // a pod like it may come to the scheduler

	replacement *replacement // nil unless it is replaced
}

// Simulate returns the fates of the pods on some nodes, given by their index, in
// the order of their names. Pods that are already terminating have none.
func (c *Cluster) Simulate(mode Mode, nodes []int) []Result {
	s := &simulation{
		Cluster: c, mode: mode, going: make([]bool, len(c.nodes)),
		candidates: map[candidatesKey]*candidates{}, domains: map[domainsKey]*domains{}, crowds: map[*candidates]*crowd{},
	}
	s.start(nodes)
	defer func() {
		for _, m := range s.moves {
			m.move = nil
		}
	}()
	if mode == Drain {
		s.refuseEvictions()
	} else {
		s.slowEvictions()
	}
	s.schedule()
	// A pod that proves to fit nowhere may have been a budget's only hope.
	for mode == Drain && s.refuseEvictions() {
		s.schedule()
	}
	s.decide()
	s.waitForOrdinals()
	if mode == Drain {
		s.queueEvictions()
	}
	results := make([]Result, 0, len(s.moves))
	var shared forecasts
	for _, m := range s.moves {
		if !m.asked {
			continue
		}
		if m.result.Fate == Moves && s.templateMayNameNode(m.pod) {
			m.result.Gap = GapNodeName
		}
		results = append(results, Result{m.Pod, shared.share(m.result)})
	}
	return results
}

func (s *simulation) start(nodes []int) {
	add := func(p *pod) *move {
		p.move = &move{pod: p}
		s.moves = append(s.moves, p.move)
		return p.move
	}
	for _, n := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		s.going[n] = true
		for _, p := range s.nodes[n].pods {
			add(p)
		}
	}
	// Replicas that share a fate get it in the order of their names.
	slices.SortFunc(s.moves, func(a, b *move) int { return int(a.rank - b.rank) })
	for _, m := range s.moves {
		m.asked = !m.Terminating
		if s.dies(m.pod) {
			m.lose()
		} else {
			m.evict()
		}
	}
	for _, p := range s.waiting {
		if p.move == nil {
			m := add(p)
			m.presence, m.replaced = terminates, true
			if p.node != noNode && !s.nodes[p.node].down {
				m.presence = leaves
			}
		}
	}
}

// dies reports whether a pod on a node that goes is lost, rather than evicted.
func (s *simulation) dies(p *pod) bool { return s.mode == Loss || s.nodes[p.node].down }

// decide gives each pod that is replaced the fate of its replacement.
func (s *simulation) decide() {
	fates := map[*replacement]Forecast{}
	for _, m := range s.moves {
		if !m.replaced || !m.asked {
			continue
		}
		fate, known := fates[m.replacement]
		if !known {
			fate = s.fate(m.replacement)
			fates[m.replacement] = fate
		}
		m.result = fate
		if m.presence == mayTerminate || len(m.replacement.candidates.nodes) > 1 && s.sharesAttachment(m.pod) {
			m.doubt(MayMove)
		}
		// Whether these replace a pod that is never gone is a policy that the pod does not show.
		if s.dies(m.pod) && (m.Controller == kube.OtherController || m.Controller == kube.Job) {
			m.doubt(Unknown)
		}
	}
}

func (s *simulation) fate(r *replacement) Forecast {
	result := Forecast{Fate: MayMove, Pinned: r.candidates.pinned}
	switch {
	case r.obstacle != "":
		result.Fate, result.Reason = Pending, r.obstacle
		if r.obstacle == Resources {
			result.Lacks = s.lacks(r)
		}
	case r.gap != "":
		result.Fate, result.Gap = Unknown, r.gap
	case s.certain(r):
		if len(r.candidates.futile) == 0 {
			result.Fate = Moves
		}
	case len(r.candidates.nodes) > 0:
		result.Lacks = s.shortage(r)
		if result.Lacks != nil {
			result.Reason = Resources
		} else if !s.hasRoomAnyway(r) {
			result.Gap = GapRoom
		}
	}
	return result
}

// doubt withdraws the promise that a pod moves. The other fates stand: a pod
// that fits nowhere does not move, whether it is evicted or not.
func (m *move) doubt(fate Fate) {
	if m.result.Fate == Moves || m.result.Fate == MayMove {
		m.result.Fate = fate
	}
}

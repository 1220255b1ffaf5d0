package pods

import (
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// simulation is one scenario.
type simulation struct {
	*Cluster
	mode  Mode
	going []bool // by node

	moves []*move // of the pods on the nodes that go, then of those that wait anyway
	// Pods of a lower priority than this may be preempted.
	victimsBelow int32

	candidates map[*nodeFilter]*candidates
	domains    map[domainsKey]*domains
	rivals     []rival
	load       load              // of all the rivals
	margins    map[marginKey]int // how many nodes keep room under it
}

// move is what happens to one pod.
type move struct {
	*pod
	result   Result
	presence presence
	asked    bool // it is on a node that goes
	replaced bool // a pod like it may come to the scheduler

	// The rest is set if it is replaced.
	candidates *candidates
	request    *request
	exclusions []exclusion
	attraction *attraction
	spreads    []spread
	// gap is what could keep it off a node unseen. If unbounded, that could also get it onto one.
	gap       Gap
	unbounded bool

	obstacle Reason // why it fits nowhere, even in the best case
	certain  bool   // it has a node in the worst case
}

// exclusion keeps a pod out of the domains that some others are in.
type exclusion struct {
	reason   Reason
	topology *topology
	pods     []*pod
}

// Simulate returns the fates of the pods on some nodes, given by their index.
// Pods that are already terminating have none.
func (c *Cluster) Simulate(mode Mode, nodes []int) []Result {
	s := &simulation{
		Cluster: c, mode: mode, going: make([]bool, len(c.nodes)), victimsBelow: math.MinInt32,
		candidates: map[*nodeFilter]*candidates{}, domains: map[domainsKey]*domains{},
	}
	s.start(nodes)
	defer func() {
		for _, m := range s.moves {
			m.pod.move = nil
		}
	}()
	s.schedule()
	s.waitForOrdinals()
	if mode == Drain {
		s.queueEvictions()
	} else {
		s.slowEvictions()
	}
	var results []Result
	for _, m := range s.moves {
		if m.asked {
			results = append(results, m.result)
		}
	}
	return results
}

func (s *simulation) start(nodes []int) {
	add := func(p *pod) *move {
		p.move = &move{pod: p, result: Result{Pod: p.Pod}}
		s.moves = append(s.moves, p.move)
		return p.move
	}
	for _, n := range nodes {
		s.going[n] = true
		for i := range s.nodes[n].pods {
			add(&s.nodes[n].pods[i])
		}
	}
	// Replicas that share a fate get it in the order of their names.
	slices.SortFunc(s.moves, func(a, b *move) int { return a.Key().Compare(b.Key()) })
	for _, m := range s.moves {
		m.asked = !m.Terminating
		if s.mode == Drain && !s.nodes[m.node].down {
			s.evict(m)
		} else {
			m.lose()
		}
	}
	for _, p := range s.waiting {
		if p.move == nil {
			m := add(p)
			m.presence, m.replaced = terminates, true
		}
	}
	for _, m := range s.moves {
		if m.replaced {
			s.prepare(m)
		}
	}
}

// lose is the death of the pod's node.
func (m *move) lose() {
	m.result.Fate, m.replaced = Stays, !m.Terminating && replacedAfterLoss(m.Pod)
	if evictedAfterLoss(m.Pod) {
		m.presence = terminates
	}
	if m.Controller == kube.NoController {
		m.result.Fate = Gone
	}
}

func (s *simulation) prepare(m *move) {
	volumes, volumesKnown := s.volumes(m.pod)
	avoided, avoidedKnown := s.avoidances(m.pod)
	attraction, partnersKnown := s.attraction(m.pod)
	m.candidates, m.request = s.candidatesOf(s.filter(m.Constraints, volumes)), s.request(m.pod)
	m.attraction, m.spreads = attraction, s.spreads(m.pod)

	exclude := func(reason Reason, t *topology, pods []*pod) {
		if len(pods) > 0 {
			m.exclusions = append(m.exclusions, exclusion{reason, t, distinct(pods)})
		}
	}
	exclude(Volume, s.allNodes, s.soleClaimUsers(m.pod))
	exclude(Ports, s.eachNode, s.portRivals(m.pod))
	for t, pods := range avoided {
		exclude(PodAffinity, t, pods)
	}

	switch {
	case m.Constraints.Unmodelled || s.servedByClaims(m.pod):
		m.gap, m.unbounded = GapScheduling, true
	case !avoidedKnown || !partnersKnown:
		m.gap, m.unbounded = GapNamespaces, true
	case !volumesKnown:
		m.gap = GapVolumes
	}
}

func distinct(pods []*pod) []*pod {
	seen := make(map[*pod]bool, len(pods))
	return slices.DeleteFunc(pods, func(p *pod) bool {
		repeat := seen[p]
		seen[p] = true
		return repeat
	})
}

// schedule gives each pod that is replaced its fate.
func (s *simulation) schedule() {
	s.findObstacles()
	s.findCertain()
	// Preemption makes room, and the pods that it displaces need room in turn.
	preemptor := s.highestPreemptor()
	if preemptor > s.victimsBelow {
		s.victimsBelow = preemptor
		s.findObstacles()
		s.findCertain()
	}
	shortages := map[shortageKey][]string{}
	for _, m := range s.moves {
		if m.replaced && m.asked {
			s.decide(m, shortages)
		}
	}
}

func (s *simulation) decide(m *move, shortages map[shortageKey][]string) {
	r := &m.result
	r.Pinned = m.candidates.pinned
	switch {
	case m.obstacle != "":
		r.Fate, r.Reason = Pending, m.obstacle
		if m.obstacle == Resources {
			r.Lacks = s.lacks(m)
		}
	case m.gap != "":
		r.Fate, r.Gap = Unknown, m.gap
	case m.certain && len(m.candidates.futile) == 0:
		r.Fate = Moves
	default:
		r.Fate = MayMove
	}
	if r.Fate == MayMove && !m.certain {
		r.Lacks = s.shortage(m, shortages)
		if r.Lacks != nil {
			r.Reason = Resources
		} else if !s.hasRoomAnyway(m) {
			r.Gap = GapRoom
		}
	}
	// Whether a pod on a dead node is replaced is up to its controller.
	if s.mode == Loss && m.Controller == kube.OtherController && r.Fate != Pending {
		r.Fate = Unknown
	}
}

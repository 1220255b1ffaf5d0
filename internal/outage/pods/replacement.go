package pods

import (
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// replacement is some new pods that the scheduler cannot tell apart, so that one answer does for all.
type replacement struct {
	replacementKey
	first *pod // of those that are replaced
	moves []*move

	exclusions []exclusion
	attraction *attraction
	spreads    []spread

	obstacle Reason // why they fit nowhere, even in the best case
}

type replacementKey struct {
	candidates    *candidates
	request       *request
	priority      int32
	neverPreempts bool
	asked         bool
	// gap is what could keep it off a node unseen. If unbounded, that could also get it onto one.
	gap       Gap
	unbounded bool

	// The rest is set only if it matters where other pods are.
	group       *group
	constraints *kube.Constraints
	soleUser    *pod // of a ReadWriteOncePod claim
	isGame      bool
}

// exclusion keeps a pod out of the domains that some others are in.
type exclusion struct {
	reason   Reason
	topology *topology
	pods     []*pod // each once
}

// schedule finds the replacements that fit nowhere, and what the others are up against.
func (s *simulation) schedule() {
	s.replacements = nil
	byKey := map[replacementKey]*replacement{}
	for _, m := range s.moves {
		if !m.replaced {
			continue
		}
		key := s.replacementKey(m)
		if byKey[key] == nil {
			byKey[key] = s.newReplacement(m.pod, key)
			s.replacements = append(s.replacements, byKey[key])
		}
		m.replacement = byKey[key]
		m.replacement.moves = append(m.replacement.moves, m)
	}
	// Preemption makes room, and the pods that it displaces need room in turn.
	s.victimsBelow = math.MinInt32
	s.findObstacles(s.replacements)
	for {
		s.findRivals()
		priority, found := s.highestPreemptor()
		if !found {
			return
		}
		s.victimsBelow = priority
		s.findObstacles(slices.DeleteFunc(slices.Clone(s.replacements), func(r *replacement) bool { return r.obstacle == "" }))
	}
}

func (s *simulation) replacementKey(m *move) replacementKey {
	c := m.Constraints
	key := replacementKey{
		candidates: s.candidatesFor(m.pod), request: s.request(m.pod),
		priority: c.Priority, neverPreempts: c.NeverPreempts, asked: m.asked,
	}
	if c.Unmodelled || s.servedByClaims(m.pod) {
		key.gap, key.unbounded = GapScheduling, true
	} else if !s.volumesKnown(m.pod) {
		key.gap = GapVolumes
	}
	if len(c.Affinity)+len(c.AntiAffinity)+len(c.Spread)+len(c.Ports)+len(m.group.avoidedBy) > 0 {
		key.group, key.constraints, key.isGame = m.group, c, m.Game != game.None
	}
	if s.soleClaimUsers(m.pod) != nil {
		key.soleUser = m.pod
	}
	return key
}

func (s *simulation) newReplacement(p *pod, key replacementKey) *replacement {
	r := &replacement{first: p, replacementKey: key, spreads: s.spreads(p)}
	exclude := func(reason Reason, t *topology, pods []*pod) {
		if len(pods) > 0 {
			r.exclusions = append(r.exclusions, exclusion{reason, t, pods})
		}
	}
	exclude(Volume, s.allNodes, distinct(s.soleClaimUsers(p)))
	exclude(Ports, s.eachNode, distinct(s.portRivals(p)))
	avoided, avoidedKnown := s.avoidances(p)
	r.exclusions = append(r.exclusions, avoided...)
	attraction, partnersKnown := s.attraction(p)
	r.attraction = attraction
	if !r.unbounded && (!avoidedKnown || !partnersKnown) {
		r.gap, r.unbounded = GapNamespaces, true
	}
	return r
}

func distinct(pods []*pod) []*pod {
	seen := make(map[*pod]bool, len(pods))
	return slices.DeleteFunc(pods, func(p *pod) bool {
		repeat := seen[p]
		seen[p] = true
		return repeat
	})
}

package pods

import (
	"math"
	"strconv"
	"strings"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// waitForOrdinals allows for a StatefulSet that replaces a pod only once those
// before it are Ready. Its pods do not show whether it does.
func (s *simulation) waitForOrdinals() {
	sets := map[unique.Handle[kube.Workload]]bool{}
	for _, m := range s.moves {
		if m.Controller == kube.StatefulSet && m.result.Fate == Moves {
			sets[m.Workload] = true
		}
	}
	for workload := range sets {
		first := math.MaxInt
		for _, p := range s.statefulSets[workload] {
			settled := s.serves(p) && s.presenceOf(p) == remains || p.Ready && p.move != nil && p.move.result.Fate == Moves
			if !settled {
				first = min(first, ordinal(p))
			}
		}
		for _, p := range s.statefulSets[workload] {
			if p.move != nil && p.move.result.Fate == Moves && ordinal(p) > first {
				p.move.result.Fate = MayMove
			}
		}
	}
}

// countless is more pods than any StatefulSet has.
const countless = 1 << 16

// markHoldingBack finds the waiting pods that their StatefulSet may have stopped at.
func (c *Cluster) markHoldingBack() {
	for _, set := range c.statefulSets {
		last := 0
		for _, p := range set {
			last = max(last, ordinal(p))
		}
		for _, p := range set {
			p.holdsBack = p.node == noNode && (ordinal(p) == last || len(set) <= last)
		}
	}
}

// followers returns how many pods may be made once this one has a node. Nothing shows how
// many replicas a set wants. A pod that waits for something unseen is taken to go on waiting.
func (p *pod) followers() int {
	if p.holdsBack && p.move != nil && p.move.replacement.gap == "" {
		return countless
	}
	return 0
}

// mayBeOrdered is false for the operators that name their pods as a StatefulSet does, and start them together.
func mayBeOrdered(p *kube.Pod) bool {
	return p.Controller == kube.StatefulSet && p.Workload != unique.Handle[kube.Workload]{} && p.Workload.Value().Kind == "StatefulSet"
}

func ordinal(p *pod) int {
	n, _ := strconv.Atoi(p.Name[strings.LastIndexByte(p.Name, '-')+1:]) // a pod without one waits for none
	return n
}

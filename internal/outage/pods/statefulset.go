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

// mayBeOrdered is false for the operators that name their pods as a StatefulSet does, and start them together.
func mayBeOrdered(p *kube.Pod) bool {
	return p.Controller == kube.StatefulSet && p.Workload != unique.Handle[kube.Workload]{} && p.Workload.Value().Kind == "StatefulSet"
}

func ordinal(p *pod) int {
	n, _ := strconv.Atoi(p.Name[strings.LastIndexByte(p.Name, '-')+1:]) // a pod without one waits for none
	return n
}

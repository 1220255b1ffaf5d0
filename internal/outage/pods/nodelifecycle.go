package pods

import "github.com/pvestack/pvestack_exporter/internal/kube"

// The defaults of the controller manager.
const (
	largeZone          = 50
	unhealthyZoneLeast = 3
	unhealthyZoneShare = 0.55
)

// lose is the death of the pod's node.
func (m *move) lose() {
	m.result.Fate, m.replaced = Stays, !m.Terminating && replacedAfterLoss(m.Pod)
	if m.Controller == kube.NoController {
		m.result.Fate = Gone
	}
	if m.Controller == kube.FixedNode {
		m.presence = mayTerminate // and the next one takes its place
	} else if evictedAfterLoss(m.Pod) {
		m.presence = terminates
	}
}

// slowEvictions allows for the node controller, which takes many dead nodes in
// a small zone for a fault of the network, and stops evicting there. The first
// of them may be evicted before it notices. With no node left it evicts nothing.
func (s *simulation) slowEvictions() {
	type zone struct{ nodes, dead int }
	regions, names := s.topology(kube.RegionLabel), s.topology(kube.ZoneLabel)
	zoneOf := func(n nodeID) [2]domainID { return [2]domainID{regions.domainOf[n], names.domainOf[n]} }
	zones, alive := map[[2]domainID]zone{}, false
	for n := range nodeID(len(s.nodes)) {
		z := zones[zoneOf(n)]
		z.nodes++
		if s.going[n] || s.nodes[n].down {
			z.dead++
		} else {
			alive = true
		}
		zones[zoneOf(n)] = z
	}
	for _, m := range s.moves {
		if !m.asked || m.presence != terminates {
			continue
		}
		z := zones[zoneOf(m.node)]
		if !alive {
			m.presence, m.replaced = remains, false
		} else if z.nodes <= largeZone && z.dead >= unhealthyZoneLeast && z.dead < z.nodes && float64(z.dead) >= unhealthyZoneShare*float64(z.nodes) {
			m.presence = mayTerminate
		}
	}
}

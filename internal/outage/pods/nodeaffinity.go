package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// matchesNodeAffinity is the NodeAffinity filter.
func matchesNodeAffinity(c *kube.Constraints, n *node) bool {
	return c.NodeSelector.Matches(n.Labels) && matchesTerms(c.NodeAffinity, n, true)
}

// matchesTerms reports whether any term matches. A volume's terms do not look at the name.
func matchesTerms(terms []kube.NodeTerm, n *node, byName bool) bool {
	return terms == nil || slices.ContainsFunc(terms, func(t kube.NodeTerm) bool {
		wrongName := byName && slices.ContainsFunc(t.Names, func(r kube.Requirement) bool { return !r.Accepts(n.Name, true) })
		return len(t.Labels.Requirements)+len(t.Names) > 0 && !wrongName && t.Labels.Matches(n.Labels)
	})
}

// namedNodes returns a superset of the nodes that terms match, if each term lists
// values of a label. Or a local volume on each node would cost a look at all nodes for each.
func (c *Cluster) namedNodes(terms []kube.NodeTerm) (nodes []nodeID, ok bool) {
	for _, t := range terms {
		var fewest []nodeID
		listed := false
		for _, r := range t.Labels.Requirements {
			if r.Operator != kube.In {
				continue
			}
			var named []nodeID
			for _, value := range r.Values {
				named = append(named, c.topology(r.Key).nodes[value]...)
			}
			if !listed || len(named) < len(fewest) {
				fewest, listed = named, true
			}
		}
		if !listed {
			return nil, false
		}
		nodes = append(nodes, fewest...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), terms != nil
}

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

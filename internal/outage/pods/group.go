package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// group is the pods of a namespace that match the same selectors.
type group struct {
	groupKey
	pods      []*pod
	avoidedBy []avoidance // other pods' anti-affinity
	budgets   []*budget
}

type groupKey struct {
	namespace string
	labels    kube.Labels
}

type namespacedLabel struct{ namespace, key, value string }

// indexGroups goes only by the labels that some selector looks at. The others
// would make a group of each pod of a StatefulSet.
func (c *Cluster) indexGroups(pods []*pod) {
	keys, groups := c.selectedKeys(pods), map[groupKey]*group{}
	for _, p := range pods {
		whole := groupKey{p.Namespace, p.Labels}
		if groups[whole] == nil {
			selected := groupKey{p.Namespace, p.Labels.Only(keys)}
			if groups[selected] == nil {
				groups[selected] = c.newGroup(selected)
			}
			groups[whole] = groups[selected]
		}
		p.group = groups[whole]
		p.group.pods = append(p.group.pods, p)
	}
}

func (c *Cluster) selectedKeys(pods []*pod) map[string]bool {
	keys, seen := map[string]bool{}, map[*kube.Constraints]bool{}
	add := func(selector *kube.Selector) {
		if selector == nil {
			return
		}
		for _, r := range selector.Requirements {
			keys[r.Key] = true
		}
	}
	for _, b := range c.source.Scheduling.Budgets {
		add(b.Selector)
	}
	for _, p := range pods {
		if seen[p.Constraints] {
			continue
		}
		seen[p.Constraints] = true
		for _, term := range slices.Concat(p.Constraints.Affinity, p.Constraints.AntiAffinity) {
			add(term.Selector)
		}
		for _, s := range p.Constraints.Spread {
			add(s.Selector)
			for _, key := range s.MatchLabelKeys {
				keys[key] = true
			}
		}
	}
	return keys
}

func (c *Cluster) newGroup(key groupKey) *group {
	g := &group{groupKey: key}
	c.groupsBySpace[key.namespace] = append(c.groupsBySpace[key.namespace], g)
	for k, v := range key.labels.All {
		label := namespacedLabel{key.namespace, k, v}
		c.groupsByLabel[label] = append(c.groupsByLabel[label], g)
	}
	return g
}

// selectGroups returns the groups of a namespace that a selector matches.
func (c *Cluster) selectGroups(namespace string, selector *kube.Selector) []*group {
	if selector == nil {
		return nil
	}
	// The rarest label that it requires narrows the search.
	candidates := c.groupsBySpace[namespace]
	for _, r := range selector.Requirements {
		if r.Operator != kube.In {
			continue
		}
		var lists [][]*group
		size := 0
		for _, value := range slices.Compact(slices.Sorted(slices.Values(r.Values))) {
			list := c.groupsByLabel[namespacedLabel{namespace, r.Key, value}]
			lists, size = append(lists, list), size+len(list)
		}
		if size < len(candidates) {
			candidates = slices.Concat(lists...)
		}
	}
	var groups []*group
	for _, g := range candidates {
		if selector.Matches(g.labels) {
			groups = append(groups, g)
		}
	}
	return groups
}

func podsOf(groups []*group) []*pod {
	if len(groups) == 1 {
		return groups[0].pods
	}
	var pods []*pod
	for _, g := range groups {
		pods = append(pods, g.pods...)
	}
	return pods
}

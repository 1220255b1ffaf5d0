package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// group is the pods of a namespace that have the same labels, and so match the same selectors.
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

func (c *Cluster) addToGroup(p *pod, groups map[groupKey]*group) {
	key := groupKey{p.Namespace, p.Labels}
	p.group = groups[key]
	if p.group == nil {
		p.group = &group{groupKey: key}
		groups[key], c.groups = p.group, append(c.groups, p.group)
		c.groupsBySpace[p.Namespace] = append(c.groupsBySpace[p.Namespace], p.group)
		for k, v := range p.Labels.All {
			label := namespacedLabel{p.Namespace, k, v}
			c.groupsByLabel[label] = append(c.groupsByLabel[label], p.group)
		}
	}
	p.group.pods = append(p.group.pods, p)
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

package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// avoidance is one anti-affinity term, and the pods that have it.
type avoidance struct {
	topology *topology
	holders  []*pod
	certain  bool // false if the labels of the namespaces are not known
}

// selectByTerm returns the groups that a term of a pod in namespace matches. If
// that takes labels of namespaces that are not known, it returns all that it may.
func (c *Cluster) selectByTerm(namespace string, t *kube.PodTerm) (groups []*group, certain bool) {
	if t.NamespaceSelector == nil && len(t.Namespaces) == 0 {
		return c.selectGroups(namespace, t.Selector), true
	}
	certain = true
	for _, name := range c.namespaces {
		selected, known := c.selectsNamespace(t, name)
		if selected || !known {
			matched := c.selectGroups(name, t.Selector)
			groups, certain = append(groups, matched...), certain && (known || len(matched) == 0)
		}
	}
	return groups, certain
}

func (c *Cluster) selectsNamespace(t *kube.PodTerm, name string) (selected, known bool) {
	if listed := slices.Contains(t.Namespaces, name); listed || t.NamespaceSelector == nil {
		return listed, true
	}
	if labels := c.source.Scheduling.Namespaces[kube.Key{Name: name}]; labels != nil {
		return t.NamespaceSelector.Matches(*labels), true
	}
	// Every namespace has this label.
	const nameLabel = "kubernetes.io/metadata.name"
	known = !slices.ContainsFunc(t.NamespaceSelector.Requirements, func(r kube.Requirement) bool { return r.Key != nameLabel })
	return t.NamespaceSelector.Matches(kube.NewLabels(map[string]string{nameLabel: name})), known
}

// indexAntiAffinity lets a pod find the terms of others that match it.
func (c *Cluster) indexAntiAffinity(all []*pod) {
	type owner struct {
		namespace   string
		constraints *kube.Constraints
	}
	holders := map[owner][]*pod{}
	for _, p := range all {
		if key := (owner{p.Namespace, p.Constraints}); len(p.Constraints.AntiAffinity) > 0 {
			holders[key] = append(holders[key], p)
		}
	}
	for key, pods := range holders {
		for i := range key.constraints.AntiAffinity {
			term := &key.constraints.AntiAffinity[i]
			groups, certain := c.selectByTerm(key.namespace, term)
			for _, g := range groups {
				g.avoidedBy = append(g.avoidedBy, avoidance{c.topology(term.TopologyKey), pods, certain})
			}
		}
	}
}

// avoidances is the anti-affinity half of the InterPodAffinity filter, in both
// directions: the pods with which this one cannot share a domain.
func (c *Cluster) avoidances(p *pod) (exclusions []exclusion, certain bool) {
	add := func(t *topology, pods []*pod) {
		i := slices.IndexFunc(exclusions, func(e exclusion) bool { return e.topology == t })
		if i < 0 {
			exclusions = append(exclusions, exclusion{PodAffinity, t, pods})
		} else if !slices.Equal(exclusions[i].pods, pods) { // they are, where replicas avoid each other
			exclusions[i].pods = distinct(slices.Concat(exclusions[i].pods, pods))
		}
	}
	certain = true
	for i := range p.Constraints.AntiAffinity {
		term := &p.Constraints.AntiAffinity[i]
		groups, known := c.selectByTerm(p.Namespace, term)
		add(c.topology(term.TopologyKey), podsOf(groups))
		certain = certain && known
	}
	for _, a := range p.group.avoidedBy {
		add(a.topology, a.holders)
		certain = certain && a.certain
	}
	return exclusions, certain
}

// attraction is the affinity half.
type attraction struct {
	topologies []*topology
	partners   []*pod // those that match every term
	self       bool   // the pod is one of them
}

func (c *Cluster) attraction(p *pod) (a *attraction, certain bool) {
	if len(p.Constraints.Affinity) == 0 {
		return nil, true
	}
	a, certain = &attraction{}, true
	matches := map[*group]int{}
	for i := range p.Constraints.Affinity {
		term := &p.Constraints.Affinity[i]
		groups, known := c.selectByTerm(p.Namespace, term)
		a.topologies, certain = append(a.topologies, c.topology(term.TopologyKey)), certain && known
		for _, g := range groups {
			matches[g]++
			if matches[g] == len(p.Constraints.Affinity) {
				a.partners, a.self = append(a.partners, g.pods...), a.self || g == p.group
			}
		}
	}
	return a, certain
}

// near returns a test for the nodes that share each of the domains with some of
// the partners that counts accepts, and whether there is such a partner.
func (a *attraction) near(counts func(*pod) bool) (accepts func(nodeID) bool, found bool) {
	tallies := make([]tally, len(a.topologies))
	for i, t := range a.topologies {
		tallies[i] = t.tally(a.partners, counts)
		found = found || len(tallies[i]) > 0
	}
	return func(n nodeID) bool {
		for i, t := range a.topologies {
			if tallies[i].in(t.domainOf[n]) == 0 {
				return false
			}
		}
		return true
	}, found
}

func (a *attraction) hasKeys(n nodeID) bool {
	return !slices.ContainsFunc(a.topologies, func(t *topology) bool { return t.domainOf[n] == noDomain })
}

// mayAttract returns a test for the nodes that pass in the best case. The first
// of a set of pods that attract each other may go anywhere.
func (s *simulation) mayAttract(r *replacement) func(nodeID) bool {
	a := r.attraction
	_, anchored := a.near(s.lasts)
	if s.rivalsAmong(a.partners, r) > 0 || a.self && !anchored {
		return a.hasKeys
	}
	accepts, _ := a.near(func(*pod) bool { return true })
	return accepts
}

// surelyAttracts returns a test for the nodes that pass in the worst case.
func (s *simulation) surelyAttracts(r *replacement) func(nodeID) bool {
	a := r.attraction
	if _, anchored := a.near(s.mayRemain); a.self && !anchored && s.rivalsAmong(a.partners, r) == 0 {
		return a.hasKeys
	}
	accepts, _ := a.near(s.lasts)
	return accepts
}

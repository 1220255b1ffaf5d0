package guests

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// rule is an HA rule, or a group as one.
type rule struct {
	proxmox.HARule
	name    RuleName
	dropped bool
}

// rules are all the rules of one kind.
type rules []*rule

// readRules returns the rules by kind, with each group in use as a rule.
func (c *Cluster) readRules() (onHosts, together, apart rules) {
	config := c.pve.HARules
	byID := map[string]*rule{}
	for _, r := range config.Rules {
		if r.Avoids {
			r.Hosts = c.hostsBesides(r.Hosts)
		}
		byID[r.ID] = &rule{HARule: r, name: RuleName{ID: r.ID}}
	}
	members := map[string][]string{}
	for i := range c.pve.Guests {
		if g := &c.pve.Guests[i]; g.HAGroup != "" {
			members[g.HAGroup] = append(members[g.HAGroup], g.SID())
		}
	}
	for name, group := range config.Groups {
		if sids := members[name]; len(sids) > 0 {
			slices.Sort(sids)
			id := "ha-group-" + name // the API of PVE 9 lists it as a rule too
			byID[id] = &rule{HARule: proxmox.HARule{ID: id, Services: sids, Hosts: group.Hosts, Strict: group.Restricted}, name: RuleName{ID: name, IsGroup: true}}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		switch r := byID[id]; r.Kind {
		case proxmox.OnHosts:
			onHosts = append(onHosts, r)
		case proxmox.Together:
			together = append(together, r)
		case proxmox.Apart:
			apart = append(apart, r)
		}
	}
	return onHosts, together, apart
}

// hostsBesides returns every other host, with the same priority for all.
func (c *Cluster) hostsBesides(avoided map[string]int) map[string]int {
	others := map[string]int{}
	for _, h := range c.hosts {
		if _, listed := avoided[h.Name]; !listed {
			others[h.Name] = 0
		}
	}
	return others
}

// ruleIndex has the rules that name each service ID.
type ruleIndex map[string]rules

func (all rules) index() ruleIndex {
	index := ruleIndex{}
	for _, r := range all {
		for _, sid := range r.Services {
			index[sid] = append(index[sid], r)
		}
	}
	return index
}

// naming returns the rules that name any of the services, and how many each names.
func (index ruleIndex) naming(sids []string) map[*rule]int {
	found := map[*rule]int{}
	for _, sid := range sids {
		for _, r := range index[sid] {
			found[r]++
		}
	}
	return found
}

func (all rules) drop() {
	for _, r := range all {
		r.dropped = true
	}
}

func (all rules) kept() rules {
	return slices.DeleteFunc(slices.Clone(all), func(r *rule) bool { return r.dropped })
}

// bundle is rules of the kind Together that overlap.
type bundle struct {
	rules    rules
	services []string // sorted
}

// bundles merges rules as HA does: in one pass, so that two bundles can still overlap.
func bundles(together rules) []bundle {
	together = slices.DeleteFunc(slices.Clone(together), func(r *rule) bool { return len(r.Services) == 0 })
	slices.SortStableFunc(together, func(a, b *rule) int { return cmp.Compare(a.Services[0], b.Services[0]) })
	var all []bundle
	first := map[string]int{} // the first bundle that has each service
	for _, r := range together {
		at := len(all)
		for _, sid := range r.Services {
			if i, found := first[sid]; found {
				at = min(at, i)
			}
		}
		if at == len(all) {
			all = append(all, bundle{})
		}
		all[at].rules, all[at].services = append(all[at].rules, r), append(all[at].services, r.Services...)
		for _, sid := range r.Services {
			first[sid] = at
		}
	}
	for i := range all {
		slices.Sort(all[i].services)
		all[i].services = slices.Compact(all[i].services)
	}
	return all
}

// dropConflicts marks the rules that HA ignores. Each check sees every rule,
// dropped or not.
func dropConflicts(onHosts, together, apart rules, hosts int) {
	hostRules, apartRules := onHosts.index(), apart.index()
	for _, same := range hostRules {
		if len(same) > 1 {
			same.drop()
		}
	}
	for _, r := range slices.Concat(together, apart) {
		if len(r.Services) < 2 || r.Kind == proxmox.Apart && len(r.Services) > hosts {
			r.dropped = true
		}
		paired := slices.Collect(maps.Keys(hostRules.naming(r.Services)))
		if slices.ContainsFunc(paired, (*rule).hasPriorities) || r.Kind == proxmox.Apart && tooFewHosts(r, hostRules) {
			append(rules{r}, paired...).drop()
		}
	}
	for _, b := range bundles(together) {
		for r, common := range apartRules.naming(b.services) {
			if common > 1 {
				append(rules{r}, b.rules...).drop()
			}
		}
		if paired := hostRules.naming(b.services); len(paired) > 1 {
			slices.AppendSeq(slices.Clone(b.rules), maps.Keys(paired)).drop()
		}
	}
}

func (r *rule) hasPriorities() bool {
	return len(slices.Compact(slices.Sorted(maps.Values(r.Hosts)))) > 1
}

// tooFewHosts reports whether the rules on hosts list fewer of them than the services that must be apart.
func tooFewHosts(apart *rule, hostRules ruleIndex) bool {
	hosts, bound := map[string]int{}, 0
	for _, sid := range apart.Services {
		bound += min(len(hostRules[sid]), 1)
		for _, r := range hostRules[sid] {
			maps.Copy(hosts, r.Hosts)
		}
	}
	return len(hosts) < bound
}

// applyRules gives each service its rule on hosts, and its partners.
func (c *Cluster) applyRules() {
	onHosts, together, apart := c.readRules()
	seen := 0
	for _, h := range c.hosts {
		if h.HAState != "" {
			seen++
		}
	}
	dropConflicts(onHosts, together, apart, cmp.Or(seen, len(c.hosts)))

	bySID := map[string]*service{}
	for _, s := range c.services {
		bySID[s.sid] = s
	}
	find := func(sids []string) []*service {
		var found []*service
		for _, sid := range sids {
			if s := bySID[sid]; s != nil {
				found = append(found, s)
			}
		}
		return found
	}
	for _, r := range onHosts.kept() {
		for _, s := range find(r.Services) {
			s.hostRule = r
		}
	}
	for _, r := range apart.kept() {
		separate(r, find(r.Services), find(r.Services))
	}
	hostRules, apartRules := onHosts.kept().index(), apart.kept().index()
	for _, b := range bundles(together.kept()) {
		members := find(b.services)
		for _, s := range members {
			s.join(members)
		}
		// A bundle shares its one rule on hosts, and the guests that any member must avoid.
		for r := range hostRules.naming(b.services) {
			for _, s := range members {
				s.hostRule = r
			}
		}
		for _, sid := range b.services {
			for _, r := range apartRules[sid] {
				others := slices.DeleteFunc(find(r.Services), func(s *service) bool { return s.sid == sid })
				separate(r, members, others)
			}
		}
	}
}

// join makes the members of a bundle the service's partners.
func (s *service) join(members []*service) {
	if s.together == nil {
		s.together = members
		return
	}
	all := slices.Concat(s.together, members)
	slices.SortFunc(all, func(a, b *service) int { return cmp.Compare(a.index, b.index) })
	s.together = slices.Compact(all)
}

// separate keeps each of some services apart from each of the others.
func separate(r *rule, some, others []*service) {
	for _, a := range some {
		for _, b := range others {
			if a != b && !slices.Contains(a.apart, b) {
				a.apart, b.apart = append(a.apart, b), append(b.apart, a)
				a.apartRule, b.apartRule = cmp.Or(a.apartRule, r), cmp.Or(b.apartRule, r)
			}
		}
	}
}

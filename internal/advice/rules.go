package advice

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// rulesShare is the share of the search's work after which no more rules are worked out.
const rulesShare = 1.4

// Rule is an HA rule that keeps HA from undoing the placement. It keeps its guests apart, or has them prefer one host.
type Rule struct {
	Source *proxmox.Snapshot
	proxmox.HARule
	Guests []*proxmox.Guest
}

// rules returns rules for the guests of each harm that a solution mends. Guests that HA manages and that each have
// a host to themselves are kept apart. Where that would leave one stuck, as with three guests on three hosts,
// each prefers its host instead: HA then recovers it anywhere, takes it back afterwards, and does not balance it away.
func (s *search) rules(found solution, after *stack.Snapshot) []Rule {
	book := ruleBook{search: s, snapshot: &stack.Snapshot{Time: after.Time, Proxmox: after.Proxmox}}
	for _, g := range slices.Clone(s.goals) {
		if g.weight != harmWeight || !g.isMet(found.layout) {
			continue
		}
		first := g.conflicts[0]
		source := first.host.Source
		if !takesRules(source.Cluster) {
			continue
		}
		if s.hasUsed(rulesShare) {
			s.cutShort = true
			break
		}
		all := s.involved(first, found.layout)
		managed := slices.DeleteFunc(slices.Clone(all), func(u *unit) bool { return !u.guests[0].HAManaged() })
		// A rule can keep a guest apart only from others that HA manages.
		if len(managed) > 1 && len(managed) == len(all) && areApart(all, found.layout) && book.add(source, all, nil) {
			continue
		}
		for _, u := range managed {
			book.add(source, []*unit{u}, found.layout[u.index])
		}
	}
	return book.rules
}

// takesRules reports whether a cluster has guests under HA, and is not known to be older than the rules of PVE 9.
func takesRules(c *proxmox.Cluster) bool {
	isOld := func(h proxmox.Host) bool {
		if h.Version == nil {
			return false
		}
		major, _, _ := strings.Cut(h.Version.Version, ".")
		number, err := strconv.Atoi(major)
		return err == nil && number < 9
	}
	return c.HA != nil && c.HA.Resources > 0 && c.HARules != nil && len(c.HARules.Groups)+len(c.HARules.NotUnderstood) == 0 &&
		!slices.ContainsFunc(c.Hosts, isOld)
}

func areApart(units []*unit, l layout) bool {
	hosts := map[*host]bool{}
	for _, u := range units {
		hosts[l[u.index]] = true
	}
	return len(hosts) == len(units)
}

// involved returns the units of a conflict, and every other unit that could take the place of its last one.
// The search knows only the conflicts that it has met: that of the first two control-plane members, say, and not those of the third.
func (s *search) involved(c *conflict, l layout) []*unit {
	involved := slices.Clone(c.units)
	kept := c.units[:len(c.units)-1]
	misses := func(units []*unit) bool { return s.misses(c.goal, l, c.host, units) }
	candidates := s.suspects(c.goal)
	if candidates == nil {
		candidates = s.units
	}
	for len(kept) > 0 && !s.hasUsed(rulesShare) {
		others := slices.DeleteFunc(slices.Clone(candidates), func(u *unit) bool {
			return u.home == nil || u.home.Source != c.host.Source || slices.Contains(involved, u)
		})
		if len(others) == 0 || !misses(slices.Concat(kept, others)) {
			break
		}
		involved = append(involved, narrow(kept, others, misses)...)
	}
	slices.SortFunc(involved, func(a, b *unit) int { return a.index - b.index })
	return involved
}

// ruleBook gathers rules that go with those that exist, and with each other.
type ruleBook struct {
	*search
	snapshot *stack.Snapshot // with the rules so far
	rules    []Rule
}

// add adds a rule that keeps units apart or, with a host, has them prefer it. It reports whether the book has that rule afterwards.
func (b *ruleBook) add(source *proxmox.Snapshot, units []*unit, preferred *host) bool {
	rule := Rule{Source: source, HARule: proxmox.HARule{ID: "apart", Kind: proxmox.Apart}}
	if preferred != nil {
		rule.HARule = proxmox.HARule{ID: "home", Kind: proxmox.OnHosts, Hosts: map[string]int{preferred.Name: 0}}
	}
	for _, u := range units {
		g := u.guests[0] // HA applies its rules to the guests that it keeps with it
		rule.ID += fmt.Sprint("-", g.VMID)
		rule.Guests = append(rule.Guests, g)
		rule.Services = append(rule.Services, g.SID())
	}
	slices.Sort(rule.Services)
	if slices.ContainsFunc(b.rules, func(r Rule) bool { return r.Source == source && r.ID == rule.ID }) {
		return true
	}
	next, err := b.snapshot.With(stack.AddHARule{PVECluster: source.Name, Rule: rule.HARule})
	if err != nil {
		return false // the name is taken
	}
	if b.objections(next, rule) > b.objections(b.snapshot, rule) {
		return false
	}
	b.snapshot = next
	b.rules = append(b.rules, rule)
	return true
}

// objections counts the rules that conflict, and the guests that are or may be stuck if the host of one of a rule's guests goes.
func (b *ruleBook) objections(snapshot *stack.Snapshot, rule Rule) int {
	c := snapshot.Proxmox[slices.Index(b.base.Proxmox, rule.Source)].Cluster
	simulator := guests.NewCluster(c)
	n := len(simulator.ConflictingRules())
	for _, g := range rule.Guests {
		host := c.Guest(g.VMID).Host
		for _, o := range []*guests.Outcome{simulator.Loss([]string{host}, false), simulator.Maintenance(host, guests.Options{})} {
			n += o.Count(guests.Stuck) + o.Count(guests.Unknown) + len(o.Overfilled)
		}
		b.work += b.paperWork
	}
	return n
}

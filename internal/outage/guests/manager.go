package guests

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// maxRounds ends a run in which rules keep moving guests back and forth.
const maxRounds = 20

// manager plays the rounds of Proxmox's HA manager. Like that, it looks at
// neither storage nor free memory.
type manager struct {
	cluster   *Cluster
	online    []*host // those that HA may choose
	isOnline  []bool  // by host
	scheduler scheduler
	places    []place    // by service
	active    []*service // those that the manager may have to move
}

// place is where a service is.
type place struct {
	state        state
	host, target *host
	fallback     *host // that it left for maintenance

	// In dynamic mode, host is a guess among these.
	possible []*host
	// mayFail says that another guess for its partners could leave it no host.
	mayFail bool
}

// newManager returns a manager for which some more hosts are out of use.
func (c *Cluster) newManager(away []*host, countUnmanaged bool) *manager {
	m := &manager{cluster: c, isOnline: make([]bool, len(c.hosts)), places: make([]place, len(c.services))}
	for _, h := range c.hosts {
		if h.Usable() && (h.HAState == "" || h.HAState == proxmox.Online) && !slices.Contains(away, h) {
			m.setOnline(h)
		}
	}
	m.scheduler = c.newScheduler(m.online, countUnmanaged)
	for i, s := range c.services {
		p := &m.places[i]
		p.state, p.host, p.fallback = s.state, s.home, c.byName[s.guest.MaintenanceHost]
		if !m.isOnline[s.home.index] || s.hostRule != nil || p.fallback != nil || len(s.together)+len(s.apart) > 0 {
			m.active = append(m.active, s)
		}
	}
	return m
}

func (m *manager) setOnline(h *host) {
	m.isOnline[h.index] = true
	m.online = append(m.online, h)
	slices.SortFunc(m.online, func(a, b *host) int { return cmp.Compare(a.index, b.index) })
}

// lose plays a loss of hosts. Those that are down already are fenced with them.
func (m *manager) lose(lost []*host) {
	dead := func(h *host) bool { return h.State != proxmox.Online || slices.Contains(lost, h) }
	// Fencing takes two minutes, and the other guests follow their rules at once.
	m.playRounds(dead)
	for _, s := range m.active {
		p := &m.places[s.index]
		staysStopped := s.guest.HARequested == "disabled" || p.host.HAState == "maintenance"
		if dead(p.host) && (p.state == started || p.state == stopped && !staysStopped) {
			p.state = recovering
		}
	}
	m.playRounds(dead)
}

// playRounds goes on until one changes nothing.
func (m *manager) playRounds(dead func(*host) bool) {
	for range maxRounds {
		changed := false
		for m.pass(dead) {
			changed = true
		}
		if !changed {
			return
		}
		for _, s := range m.active {
			switch p := m.places[s.index]; p.state {
			case migrating:
				m.set(s, started, p.target, nil)
			case stopping:
				m.set(s, stopped, p.host, nil)
			}
		}
	}
}

// pass handles each service once, and reports whether any changed its state.
func (m *manager) pass(dead func(*host) bool) bool {
	changed := false
	for _, s := range m.active {
		p := &m.places[s.index]
		if p.state != recovering && (p.state != started || dead(p.host)) {
			continue
		}
		if p.state == started && !m.isOnline[p.host.index] {
			p.fallback = p.host
		}
		to := m.choose(s)
		if to == p.host {
			continue
		}
		m.notePossible(s)
		switch {
		case to == nil:
			continue
		case p.state == started:
			if p.fallback != p.host {
				p.fallback = nil
			}
			m.set(s, migrating, p.host, to)
		case s.state == started:
			m.set(s, started, to, nil)
		default:
			m.set(s, stopping, to, nil)
		}
		changed = true
	}
	return changed
}

func (m *manager) set(s *service, to state, h, target *host) {
	p := &m.places[s.index]
	count := func(sign float64) {
		for _, used := range [...]*host{p.host, p.target} {
			if used != nil && p.state != stopped {
				m.scheduler.loads[used.index].add(s.need, used, sign)
			}
		}
	}
	count(-1)
	p.state, p.host, p.target = to, h, target
	count(1)
}

// choose returns the host on which HA wants the service, or nil.
func (m *manager) choose(s *service) *host {
	hosts := m.candidates(s, false)
	if len(hosts) == 0 {
		return nil
	}
	return m.scheduler.best(s.need, hosts, m.online)
}

// candidates returns the hosts among which only the score decides. It can leave
// out of account the partners whose host is a guess.
func (m *manager) candidates(s *service, ignoreGuesses bool) []*host {
	p := &m.places[s.index]
	ignore := func(other *service) bool {
		q := &m.places[other.index]
		return other == s || q.state == stopped || ignoreGuesses && len(q.possible) > 1
	}
	friends, avoided := map[*host]int{}, map[*host]bool{}
	for _, other := range s.together {
		if q := &m.places[other.index]; !ignore(other) {
			friends[cmp.Or(q.target, q.host)]++
		}
	}
	for _, other := range s.apart {
		if q := &m.places[other.index]; !ignore(other) {
			avoided[q.host], avoided[q.target] = true, true
		}
	}
	_, allowed := s.priority(p.host)
	running := p.state == started && m.isOnline[p.host.index]
	// Most guests have no reason to leave, and are asked in every pass.
	stays := !s.failback || s.hostRule == nil && s.together == nil && p.fallback == nil
	if running && stays && allowed && (friends[p.host] > 0 || !avoided[p.host]) {
		return []*host{p.host}
	}

	// There is no fallback to a lower priority if every preferred host is avoided.
	hosts := slices.DeleteFunc(m.preferred(s), func(h *host) bool { return avoided[h] })
	var most *host
	for _, h := range hosts {
		if friends[h] > friends[most] {
			most = h
		}
	}
	switch {
	case most != nil:
		return []*host{most}
	case slices.Contains(hosts, p.fallback):
		return []*host{p.fallback}
	case running && slices.Contains(hosts, p.host):
		return []*host{p.host}
	}
	return hosts
}

// preferred returns the online hosts of the highest priority.
func (m *manager) preferred(s *service) []*host {
	hosts, highest := make([]*host, 0, len(m.online)), -1
	for _, h := range m.online {
		priority, allowed := s.priority(h)
		if !allowed || priority < highest {
			continue
		}
		if priority > highest {
			hosts, highest = hosts[:0], priority
		}
		hosts = append(hosts, h)
	}
	return hosts
}

// notePossible records where else a service may go, if the score is a guess.
func (m *manager) notePossible(s *service) {
	if !m.scheduler.guesses {
		return
	}
	p, rivals := &m.places[s.index], 0
	for _, other := range s.apart {
		if len(m.places[other.index].possible) > 1 {
			rivals++
		}
	}
	p.possible = m.candidates(s, true)
	p.mayFail = len(p.possible) > 0 && len(p.possible) <= rivals
}

// explain says why HA finds no host for a service.
func (m *manager) explain(s *service) *Obstacle {
	switch {
	case len(m.online) == 0:
		return &Obstacle{Code: NoUsableHost}
	case len(m.preferred(s)) == 0:
		return &Obstacle{Code: RuleAllowsNoHost, Rule: s.hostRule.name, Hosts: slices.Sorted(maps.Keys(s.hostRule.Hosts))}
	case s.apartRule != nil:
		return &Obstacle{Code: RuleKeepsApart, Rule: s.apartRule.name}
	}
	return &Obstacle{Code: RulesNeverSettle}
}

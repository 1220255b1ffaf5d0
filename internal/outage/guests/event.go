package guests

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// event is a loss of hosts, or the maintenance of one.
type event struct {
	cluster *Cluster
	hosts   []*host
	loss    bool
	quorate bool
	stopped map[int]bool // HA's guests that are stopped before it, by VMID
}

// Loss returns what becomes of the guests if the hosts stop now, unprepared. The
// caller says whether that costs the cluster its quorum. Unknown names are ignored.
func (c *Cluster) Loss(hosts []string, losesQuorum bool) *Outcome {
	e := event{cluster: c, hosts: c.find(hosts...), loss: true, quorate: c.pve.Quorate && !losesQuorum}
	o, room := e.predictHA()
	unmanaged := e.guests(false)
	o.Results = slices.Grow(o.Results, len(unmanaged))
	for _, g := range unmanaged {
		b := c.checkGuest(g, true)
		if b == nil {
			b = &Obstacle{Code: NotManaged}
		}
		o.Results = append(o.Results, b.result(g, false))
	}
	return room.finish(o)
}

func (c *Cluster) find(names ...string) []*host {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return !slices.Contains(names, h.Name) })
}

// guests returns the guests of the event's hosts that HA manages, or the others.
func (e event) guests(managed bool) []*proxmox.Guest {
	var guests []*proxmox.Guest
	for _, h := range e.hosts {
		for _, g := range h.guests {
			if e.cluster.managed(g) == managed && !e.stopped[g.VMID] {
				guests = append(guests, g)
			}
		}
	}
	return guests
}

// predictHA returns the outcome for HA's guests, and the room that they leave.
func (e event) predictHA() (*Outcome, *room) {
	c := e.cluster
	if c.Armed() != maybe.Yes || !e.quorate || len(c.services) == 0 || len(c.hosts) == 1 {
		o := &Outcome{}
		for _, g := range e.guests(true) {
			o.Results = append(o.Results, cmp.Or(c.checkGuest(g, e.quorate), c.checkService(g)).result(g, true))
		}
		return o, c.newRoom()
	}
	counts := c.countsUnmanaged()
	o, room := e.play(counts != maybe.No)
	if counts == maybe.Unknown && len(o.Results) > 0 {
		// The prediction is that of the newest manager. Say so where an older one does otherwise.
		older, olderRoom := e.play(false)
		room.allowFor(olderRoom)
		o.doubt(older.NotChecked...)
		for i := range o.Results {
			switch r := &o.Results[i]; {
			case r.Moves() && !older.Results[i].Moves():
				o.doubt(HATargets)
			case r.Moves() && r.Target != older.Results[i].Target:
				r.Replications = append(r.Replications, older.Results[i].Replications...)
			case r.Fate == Stuck && older.Results[i].Fate != Stuck:
				*r = (&Obstacle{Code: DependsOnHAVersion}).result(r.Guest, true)
			}
		}
	}
	return o, room
}

// play runs the manager, and checks each move that it makes.
func (e event) play(countUnmanaged bool) (*Outcome, *room) {
	c, o, room := e.cluster, &Outcome{}, e.cluster.newRoom()
	m := c.newManager(e.hosts, countUnmanaged)
	for _, s := range m.active {
		if e.stopped[s.guest.VMID] {
			m.set(s, stopped, s.home, nil)
		}
	}
	down := func(h *host) bool { return h.State != proxmox.Online }
	if e.loss {
		m.lose(e.hosts)
	} else {
		m.playRounds(down)
	}
	for _, g := range e.guests(true) {
		o.Results = append(o.Results, e.judge(m, c.byVMID[g.VMID], o, room))
	}
	for _, s := range m.active {
		if m.places[s.index].host == s.home || slices.Contains(e.hosts, s.home) || s.guest.HoldsMemory() != maybe.Yes {
			continue
		}
		// One that cannot migrate keeps running where it is.
		if r := e.judge(m, s, o, room); r.Moves() {
			o.Others = append(o.Others, r)
		}
	}
	if e.loss || len(e.hosts) == 0 {
		return o, room
	}

	m.setOnline(e.hosts[0])
	m.playRounds(down)
	for _, results := range [][]Result{o.Results, o.Others} {
		for i := range results {
			s := c.byVMID[results[i].Guest.VMID]
			results[i].Returns = results[i].Moves() && m.places[s.index].host == s.home
		}
	}
	return o, room
}

// judge returns what becomes of a service that the manager has placed, and takes its room.
func (e event) judge(m *manager, s *service, o *Outcome, room *room) Result {
	c, g, p := e.cluster, s.guest, m.places[s.index]
	how, goneLocks := migration(g), []string{backupLock}
	if e.loss && slices.Contains(e.hosts, s.home) {
		// HA removes these from a guest that it recovers.
		how, goneLocks = recovery, []string{backupLock, "mounted", "migrate", "clone", "rollback", "snapshot", "snapshot-delete", "suspending", "suspended"}
	}
	switch b := cmp.Or(c.checkGuest(g, e.quorate), c.checkService(g)); {
	case b != nil:
		return b.result(g, true)
	case p.mayFail:
		return (&Obstacle{Code: DependsOnLoad}).result(g, true)
	case p.host == s.home:
		return c.addSecondObstacle(m.explain(s), g, m.online, how).result(g, true)
	}
	if b := checkLock(g, goneLocks...); b != nil {
		return b.result(g, true)
	}

	possible := p.possible
	if len(possible) < 2 {
		possible = []*host{p.host}
	}
	var works []*move
	var fails *move
	for _, to := range possible {
		if mv := c.try(g, to, how, true); mv.obstacle == nil {
			works = append(works, &mv)
		} else {
			fails = cmp.Or(fails, &mv)
		}
	}
	r := c.sumUp(m, works, fails)
	if len(possible) > 1 {
		r.Target, r.Targets = "", names(possible)
	}
	if r.Fate == Stuck {
		return r
	}
	for _, mv := range works {
		o.doubt(mv.notChecked...)
		r.addReplica(mv)
		if !room.hasSpace(mv.arrival) {
			o.doubt(TargetStorage)
		}
		if mv.to == p.host {
			room.takeSpace(mv)
		}
	}
	room.sendByHA(g, p.host, possible)
	return r
}

// sumUp makes one Result of the moves that HA may make.
func (c *Cluster) sumUp(m *manager, works []*move, fails *move) Result {
	if fails == nil {
		r := works[0].result()
		r.Replications = nil // judge adds those of every host that is possible
		r.Copies = slices.ContainsFunc(works, func(mv *move) bool { return len(mv.copied) > 0 })
		return r
	}
	r := fails.result()
	if r.Fate == Unknown || r.Obstacle.Code == AgentStopped {
		return r
	}
	// HA does not know which hosts would do, but a rule can tell it.
	fit := c.hostsThatFit(fails.guest, m.online, fails.method)
	if len(fit) == 0 {
		return r
	}
	if len(works) > 0 {
		r.Fate = Unknown
		r.Reason = ""
	}
	r.Obstacle.BetterHosts = names(append([]*host{fails.from}, fit...))
	return r
}

func (c *Cluster) hostsThatFit(g *proxmox.Guest, hosts []*host, how method) []*host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h *host) bool { return c.try(g, h, how, true).obstacle != nil })
}

// addSecondObstacle adds to a rule what would keep the guest from every host even without it.
func (c *Cluster) addSecondObstacle(b *Obstacle, g *proxmox.Guest, hosts []*host, how method) *Obstacle {
	if b.Code.Reason() != HARule || len(c.hostsThatFit(g, hosts, how)) > 0 {
		return b
	}
	if second := c.try(g, hosts[0], how, true).obstacle; !second.uncertain() {
		b.Also = second
	}
	return b
}

func names(hosts []*host) []string {
	all := make([]string, len(hosts))
	for i, h := range hosts {
		all[i] = h.Name
	}
	return all
}

package advice

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Harm is a cause that makes the loss of a host a no, and why no move mends it.
type Harm struct {
	Snapshot *stack.Snapshot
	Outcome  *outage.Outcome
	Cause    outage.Cause
	Limit    Limit
	Guests   []*proxmox.Guest // that do it by sharing the host
	Block    *Block           // set if the Limit is Blocked or Immovable
}

// Limit is why no move mends a harm.
type Limit uint8

// The limits.
const (
	NotSearched Limit = iota // the search was cut short
	HostItself               // the host does it without any guest, as by its vote
	OneGuest                 // one guest does it, on whatever host
	TooFewHosts              // on each other host its guests would do this harm, or a new one
	Immovable                // as TooFewHosts, and none of its guests can migrate, so another host is not enough
	Blocked                  // a move would help, and cannot be made
)

func (l Limit) needsNoSearch() bool { return l == HostItself || l == OneGuest }

// Block is what keeps a guest from a host.
type Block struct {
	Source *proxmox.Snapshot
	To     string
	Result guests.Result // it has an Obstacle, unless there is a Restart or it is about a new VM and Unknown
	// Restart is the harm that the guest would do by stopping in order to move.
	Restart outage.Cause
}

// ShortBytes returns how much more free memory the target needs, or 0 if the obstacle is another.
func (b *Block) ShortBytes() float64 {
	if o := b.Result.Obstacle; o != nil && o.Code == guests.LacksMemory {
		return o.Need - o.Have
	}
	return 0
}

// rank is lower for a block that is less work to clear.
func (b *Block) rank() int {
	switch {
	case b.Result.Fate == guests.Unknown:
		return 0 // it may be no block at all
	case b.Restart != nil:
		return 3
	case b.Result.Obstacle.Code == guests.NeedsCopy:
		return 1
	case b.ShortBytes() > 0:
		return 2
	}
	return 4
}

func compareBlocks(a, b *Block) int {
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.ShortBytes(), b.ShortBytes()))
}

// leftOver explains each harm that the hosts have after the moves.
func (s *search) leftOver(l layout, hosts []Host, after *stack.Snapshot) []Harm {
	var left []Harm
	for _, h := range hosts {
		if h.After == nil {
			continue
		}
		for _, c := range h.After.Harms() {
			harm := Harm{Snapshot: after, Outcome: h.After, Cause: c}
			s.explain(&harm, l, s.host(h.PVECluster, h.Name))
			left = append(left, harm)
		}
	}
	return left
}

// explainShare is the share of the search's work after which harms are no longer explained.
const explainShare = 1.2

func (s *search) explain(harm *Harm, l layout, h *host) {
	g := s.goalFor(harm.Cause)
	c := g.conflictOn(l, h)
	if c == nil && !s.hasUsed(explainShare) {
		c = s.findConflict(g, l, h)
	}
	if c == nil {
		return
	}
	for _, u := range c.units {
		harm.Guests = append(harm.Guests, u.guests...)
	}
	switch {
	case len(c.units) == 0:
		harm.Limit = HostItself
	case len(c.units) == 1 && !c.onlyHost:
		harm.Limit = OneGuest
	case !s.cutShort:
		harm.Limit, harm.Block = s.whyNotParted(c, l)
	}
}

// whyNotParted says what keeps the units of a conflict on one host.
func (s *search) whyNotParted(c *conflict, l layout) (Limit, *Block) {
	helps := func(u *unit, to *host) bool {
		isWorse := func(harm outage.Cause) bool { return s.goalFor(harm) == c.goal || s.goalFor(harm).isNewOn(to) }
		return s.hasUsed(explainShare) || !slices.ContainsFunc(s.assess(l.with(to, u))(to), isWorse)
	}
	if b := s.nearestBlock(l, c.units, helps); b != nil {
		return Blocked, b
	}
	canMove := slices.ContainsFunc(c.units, func(u *unit) bool { return len(s.routesOf(u)) > 0 })
	if b := s.nearestBlock(l, c.units, nil); b != nil && !canMove {
		return Immovable, b
	}
	return TooFewHosts, nil
}

// nearestBlock returns the least that keeps one of the units from a host where it would help, or nil. Without helps, any host would.
func (s *search) nearestBlock(l layout, units []*unit, helps func(*unit, *host) bool) *Block {
	type candidate struct {
		*Block
		unit *unit
		to   *host
	}
	var candidates []candidate
	source := l[units[0].index].in(s.paper(l)).Source
	simulator := guests.NewCluster(source.Cluster)
	s.work += s.paperWork
	for _, u := range units {
		for _, to := range s.peers(l[u.index]) {
			b := &Block{Source: source, To: to.Name}
			b.Result = simulator.CanMove(source.Cluster.Guest(u.guests[0].VMID), to.Name, guests.Options{CopyDisks: s.options.CopyDisks})
			if r := s.findRoute(u, to); r != nil {
				b.Restart = s.restartHarm(u, r)
			}
			if !b.Result.Moves() || b.Restart != nil {
				candidates = append(candidates, candidate{Block: b, unit: u, to: to})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return compareBlocks(a.Block, b.Block) })
	for _, c := range candidates {
		if helps == nil || helps(c.unit, c.to) {
			return c.Block
		}
	}
	return nil
}

// blockOfNewVM returns the memory that the emptiest host with enough cores lacks, or nil if there is no such host.
// It is unknown if the room on some host is.
func (s *search) blockOfNewVM(l layout, u *unit) *Block {
	isUnread := func(source *proxmox.Snapshot) bool { return source.Cluster == nil }
	mayHaveRoom := func(h *host) bool { return h.Up() && (!h.FreeMemory().Known() || h.Maintenance == maybe.Unknown) }
	if slices.ContainsFunc(s.base.Proxmox, isUnread) || slices.ContainsFunc(s.hosts, mayHaveRoom) {
		return &Block{Result: guests.Result{Fate: guests.Unknown}}
	}
	paper := s.paper(l)
	var blocks []*Block
	for _, r := range s.routesOf(u) {
		lack := &guests.Obstacle{Code: guests.LacksMemory, Host: r.to.Name, Need: u.needs, Have: max(r.to.in(paper).FreeMemory().Value(), 0)}
		blocks = append(blocks, &Block{Source: r.to.Source, To: r.to.Name, Result: guests.Result{Fate: guests.Stops, Obstacle: lack}})
	}
	if len(blocks) == 0 {
		return nil
	}
	return slices.MinFunc(blocks, compareBlocks)
}

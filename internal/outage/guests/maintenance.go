package guests

import (
	"cmp"
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// backupLock keeps no guest from moving in maintenance, which waits for backups.
const backupLock = "backup"

// Options say how a host is emptied.
type Options struct {
	// CopyDisks also moves guests whose local disks must be copied in full.
	CopyDisks bool
	// Apart has sets of VMIDs to keep on different hosts where that is possible.
	Apart [][]int
	// Stop has the guests that are shut down in place of being moved, each with the obstacle that is the reason, by VMID.
	Stop map[int]*Obstacle
}

// Maintenance returns what becomes of a host's guests if it is emptied: first HA
// moves its own, then each of the others is migrated to a host that has room for
// it. Backups that are running are taken to have ended.
func (c *Cluster) Maintenance(name string, options Options) *Outcome {
	e := event{cluster: c, hosts: c.find(name), quorate: c.pve.Quorate, stopped: map[int]bool{}}
	for vmid := range options.Stop {
		e.stopped[vmid] = true
	}
	o, room := e.predictHA()
	for vmid, obstacle := range options.Stop {
		g := c.pve.Guest(vmid)
		o.Results = append(o.Results, Result{Guest: g, Fate: Stops, Reason: obstacle.Code.Reason(), HA: c.managed(g), Obstacle: obstacle})
	}
	usable := c.usableHosts(c.byName[name])
	var movable []*choices
	for _, g := range e.guests(false) {
		if b := cmp.Or(c.checkGuest(g, e.quorate), checkLock(g, backupLock), c.checkStopping(g)); b != nil {
			o.Results = append(o.Results, b.result(g, false))
		} else {
			movable = append(movable, c.newChoices(g, usable, options))
		}
	}
	// Those that are hardest to place go first.
	slices.SortStableFunc(movable, func(a, b *choices) int {
		return cmp.Or(cmp.Compare(len(b.apart), len(a.apart)), cmp.Compare(len(a.targets), len(b.targets)), cmp.Compare(size(b.guest).Value(), size(a.guest).Value()))
	})

	// Spreading leaves the most room on each host, but packing can fit more guests.
	best := assign(movable, o, room, false)
	if best.unplaced > 0 {
		if packed := assign(movable, o, room, true); packed.unplaced < best.unplaced {
			best = packed
		}
	}
	o.Results = append(o.Results, best.results...)
	o.doubt(best.notChecked...)
	return best.room.finish(o)
}

// checkStopping finds a guest that still runs, though HA is to keep it stopped.
func (c *Cluster) checkStopping(g *proxmox.Guest) *Obstacle {
	if c.byVMID[g.VMID] == nil || g.HAManaged() || g.HoldsMemory() == maybe.No {
		return nil
	}
	return &Obstacle{Code: AskedToStop}
}

// choices are where a guest could go if every host were empty.
type choices struct {
	guest     *proxmox.Guest
	copyDisks bool
	apart     []*proxmox.Guest
	targets   []target
	obstacle  *Obstacle // of the move that came nearest to working; nil if none fails
}

// target is what a move that works is chosen by. There is one for each guest and host, so it holds no more.
type target struct {
	arrival
	doubts int
}

func (c *Cluster) newChoices(g *proxmox.Guest, usable []*host, options Options) *choices {
	ch := &choices{guest: g, copyDisks: options.CopyDisks, targets: make([]target, 0, len(usable))}
	for _, set := range options.Apart {
		if !slices.Contains(set, g.VMID) {
			continue
		}
		for _, vmid := range set {
			if other := c.pve.Guest(vmid); other != nil && other != g {
				ch.apart = append(ch.apart, other)
			}
		}
	}
	mostPassed := -1
	for _, to := range usable {
		m := c.tryByHand(g, to, options.CopyDisks)
		if m.obstacle == nil {
			ch.targets = append(ch.targets, target{m.arrival, len(m.notChecked)})
		} else if m.passed > mostPassed {
			ch.obstacle = m.obstacle
			mostPassed = m.passed
		}
	}
	return ch
}

// tryByHand checks a migration that a person starts.
func (c *Cluster) tryByHand(g *proxmox.Guest, to *host, copyDisks bool) move {
	m := c.try(g, to, migration(g), false)
	m.check(func() *Obstacle {
		if copyDisks || len(m.copied) == 0 {
			return nil
		}
		return &Obstacle{Code: NeedsCopy, Volume: VolumeUse{Volume: m.copied[0], Current: true}}
	})
	return m
}

// assignment is a target for each guest that fits.
type assignment struct {
	room       *room
	results    []Result
	notChecked []string
	unplaced   int // guests that lack only room
}

// assign places guests after HA has placed its own.
func assign(guests []*choices, afterHA *Outcome, left *room, pack bool) assignment {
	a := assignment{room: left.clone()}
	moved := map[*proxmox.Guest]string{}
	for _, r := range slices.Concat(afterHA.Results, afterHA.Others) {
		if r.Moves() {
			moved[r.Guest] = r.Target
		}
	}
	var fitting []target
	for _, ch := range guests {
		crowd := func(t target) int {
			n := 0
			for _, other := range ch.apart {
				if cmp.Or(moved[other], other.Host) == t.to.Name {
					n++
				}
			}
			return n
		}
		free := func(t target) float64 { return a.room.free(t.to).Value() }
		need := size(ch.guest)
		fitting = slices.DeleteFunc(append(fitting[:0], ch.targets...), func(t target) bool { return !a.room.fits(t.arrival, need) })
		if len(fitting) == 0 {
			a.results = append(a.results, ch.explain(a.room).result(ch.guest, false))
			a.unplaced += min(len(ch.targets), 1)
			continue
		}
		best := slices.MinFunc(fitting, func(x, y target) int {
			byRoom := cmp.Compare(free(y), free(x))
			if pack {
				byRoom = -byRoom
			}
			return cmp.Or(cmp.Compare(crowd(x), crowd(y)), cmp.Compare(len(x.copied), len(y.copied)), cmp.Compare(x.doubts, y.doubts), byRoom)
		})
		m := a.room.cluster.tryByHand(ch.guest, best.to, ch.copyDisks)
		a.room.take(&m)
		moved[ch.guest] = m.to.Name
		a.results, a.notChecked = append(a.results, m.result()), append(a.notChecked, m.notChecked...)
	}
	return a
}

func (r *room) fits(a arrival, memory maybe.Float) bool {
	left := r.free(a.to).Sub(memory)
	return left.Known() && left.Value() >= 0 && r.hasSpace(a)
}

// explain says why the guest goes nowhere.
func (ch *choices) explain(r *room) *Obstacle {
	switch {
	case len(ch.targets) > 0:
		// A host whose room is unknown might have done.
		room := func(t target) float64 { return r.free(t.to).Or(maybe.Of(math.MaxFloat64)).Value() }
		t := slices.MaxFunc(ch.targets, func(a, b target) int { return cmp.Compare(room(a), room(b)) })
		return cmp.Or(r.checkMemory(t.to, size(ch.guest)), r.checkSpace(t.arrival))
	case ch.obstacle != nil:
		return ch.obstacle
	}
	return &Obstacle{Code: NoUsableHost}
}

package advice

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// MaxChanges is the most hosts and VMs that a WhatIf may add or remove.
const MaxChanges = 100

// WhatIf changes the stack on paper before the search. A host is named as HOST or CLUSTER/HOST.
type WhatIf struct {
	AddHosts    []string // an empty host like each of these
	RemoveHosts []string
	AddVMs      []VM
}

// VM is the size of a new VM.
type VM struct{ Cores, MemoryBytes float64 }

// NewVM is where a VM of a WhatIf fits best.
type NewVM struct {
	VM
	PVECluster, Host string
	FreeBytes        float64 // that the host has left in the end
}

// Duty is something that a removed host does itself, so that moving its guests does not replace it. It has one of its last three fields.
type Duty struct {
	PVECluster, Host string
	Harm             *Harm  // what stops with the host even when it is empty
	Node             string // the Kubernetes node that the host is
	Ceph             bool   // it has an OSD or a monitor
}

// Changes returns how many things it adds or removes.
func (w WhatIf) Changes() int { return len(w.AddHosts) + len(w.RemoveHosts) + len(w.AddVMs) }

// ErrSourceDown is the error about a host that a WhatIf names, and that may well exist.
var ErrSourceDown = errors.New("a Proxmox source is down; the command report says why")

func findHost(snapshot *stack.Snapshot, name string) (outage.Target, error) {
	t, err := outage.Find(snapshot, name)
	if err == nil && t.Host == nil {
		err = fmt.Errorf("the host %q is not known: %w", name, ErrSourceDown)
	}
	return t, err
}

// newBoard adds the new hosts, and names them new-1, new-2 and so on.
func (w WhatIf) newBoard(snapshot *stack.Snapshot) (*board, error) {
	if w.Changes() > MaxChanges {
		return nil, fmt.Errorf("at most %d hosts and VMs can be added or removed on paper", MaxChanges)
	}
	var changes []stack.Change
	number := 0
	for _, name := range w.AddHosts {
		like, err := findHost(snapshot, name)
		if err != nil {
			return nil, err
		}
		if !like.Host.FreeMemory().Known() {
			return nil, fmt.Errorf("the size of %s is not known; name a host that is online", name)
		}
		add := stack.AddHost{PVECluster: like.PVECluster, Like: like.Name}
		for add.Name == "" || like.Host.Source.Cluster.Host(add.Name) != nil {
			number++
			add.Name = fmt.Sprint("new-", number)
		}
		changes = append(changes, add)
	}
	b := newBoard(must(snapshot.With(changes...)))
	for _, change := range changes {
		add := change.(stack.AddHost)
		b.host(add.PVECluster, add.Name).like = add.Like
	}
	return b, nil
}

// removeHosts gives each unit of a removed host the goal of leaving it.
func (s *search) removeHosts(snapshot *stack.Snapshot) error {
	for _, name := range s.options.WhatIf.RemoveHosts {
		t, err := findHost(snapshot, name)
		if err != nil {
			return err
		}
		h := s.host(t.PVECluster, t.Name)
		if h.removed {
			continue
		}
		if len(s.peers(h)) == 0 {
			return fmt.Errorf("without %s, its cluster would have no host that is online", name)
		}
		h.removed = true
		s.removals = append(s.removals, stack.RemoveHost{PVECluster: t.PVECluster, Name: t.Name})
		for _, u := range s.on(s.home(), h) {
			s.mustPlace(u)
		}
	}
	return nil
}

// addVMs gives each new VM the goal of getting a host.
func (s *search) addVMs() {
	for _, vm := range s.options.WhatIf.AddVMs {
		u := &unit{index: len(s.units), newVM: &vm, needs: vm.MemoryBytes}
		s.units = append(s.units, u)
		s.mustPlace(u)
	}
}

func (s *search) mustPlace(u *unit) {
	s.addConflict(&conflict{goal: &goal{weight: placingWeight}, units: []*unit{u}, onlyHost: true, host: u.home})
}

func (s *search) newVMs(l layout) []NewVM {
	var vms []NewVM
	for i, u := range s.units {
		if h := l[i]; u.newVM != nil && h != nil {
			vms = append(vms, NewVM{VM: *u.newVM, PVECluster: h.Source.Name, Host: h.Name, FreeBytes: h.in(s.paper(l)).FreeMemory().Value()})
		}
	}
	return vms
}

// duties finds what RemoveHost cannot take away on paper, and would otherwise pass for something that runs elsewhere.
func (s *search) duties(l layout) []Duty {
	if len(s.removals) == 0 {
		return nil
	}
	kept := *s.board
	kept.removals = nil
	emptied := kept.paper(l)
	var duties []Duty
	for _, h := range s.hosts {
		if !h.removed {
			continue
		}
		add := func(d Duty) {
			d.PVECluster = h.Source.Name
			d.Host = h.Name
			duties = append(duties, d)
		}
		if hasCephDaemon(h) {
			add(Duty{Ceph: true})
		}
		for _, name := range s.ownNodes(h) {
			add(Duty{Node: name})
		}
		loss := outage.LossOf(h.in(emptied))
		loss.Terms = s.options.Terms
		o := outage.New(emptied).Assess(loss)
		for _, c := range o.Harms() {
			switch c.(type) {
			case outage.StorageStops, outage.VolumeStops:
				add(Duty{Harm: &Harm{Snapshot: emptied, Outcome: o, Cause: c, Limit: HostItself}})
			}
		}
	}
	return duties
}

func hasCephDaemon(h *host) bool {
	daemons := h.Source.Cluster.Ceph.Layout
	if daemons == nil {
		return h.Source.Cluster.Ceph.Exists
	}
	return slices.ContainsFunc(daemons.OSDs, func(osd *proxmox.OSD) bool { return osd.Host == h.Name }) ||
		slices.ContainsFunc(daemons.Monitors, func(m proxmox.CephMonitor) bool { return m.Host == h.Name })
}

// ownNodes returns the Kubernetes nodes that run on the host itself, in no guest.
func (s *search) ownNodes(h *host) []string {
	var names []string
	for _, cluster := range s.base.Placement.Clusters {
		for i := range cluster.Nodes {
			if n := &cluster.Nodes[i]; n.Host == h.Host && n.Guest == nil {
				names = append(names, n.Name)
			}
		}
	}
	return names
}

// Unplaced is a guest of a removed host, or a new VM, that no host can take.
type Unplaced struct {
	Source *proxmox.Snapshot
	Guest  *proxmox.Guest // nil for a new VM
	VM     VM
	Block  *Block // what keeps it from the host that comes nearest to taking it; nil if no host has the cores for a new VM
}

// unplaced returns the units that a solution has found no host for.
func (s *search) unplaced(found solution) []Unplaced {
	var all []Unplaced
	for i, u := range s.units {
		switch h := found.layout[i]; {
		case h == nil:
			all = append(all, Unplaced{VM: *u.newVM, Block: s.blockOfNewVM(found.layout, u)})
		case h.removed:
			all = append(all, Unplaced{Source: h.Source, Guest: u.guests[0], Block: s.nearestBlock(found.layout, []*unit{u}, nil)})
		}
	}
	return all
}

// StoppedGuests returns the guests and templates of removed hosts that do not run, and so are not moved.
func (a *Advice) StoppedGuests(h Host) []*proxmox.Guest {
	var stopped []*proxmox.Guest
	if before := h.Before; h.After == nil && before != nil && len(before.Proxmox) > 0 {
		stopped = slices.Clone(before.Proxmox[0].Residents)
	}
	return slices.DeleteFunc(stopped, func(g *proxmox.Guest) bool { return g.HoldsMemory() != maybe.No })
}

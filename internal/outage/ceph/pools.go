package ceph

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// checkPools takes the worst placement that each pool's rule allows. Proxmox does
// not show the real ones, and a pool of many groups has nearly every one.
func (l loss) checkPools() []Reason {
	if !l.stopsOSD() {
		return nil
	}
	if len(l.Layout.Pools) == 0 {
		return []Reason{NoPools{}}
	}
	clean := !slices.ContainsFunc(l.Status.Groups, func(g proxmox.CephGroups) bool { return !g.Clean() })
	// Groups still count as clean for some seconds after an OSD goes down. After
	// that, checkGroups tells of it, and the pool is not to blame.
	gone := func(osd *proxmox.OSD) bool { return l.lost(osd.Host) || clean && !osd.Up }
	var reasons []Reason
	for _, pool := range l.Layout.Pools {
		lost, known := mostCopiesOn(l.Layout, pool, gone)
		switch {
		case !known:
			reasons = append(reasons, RuleNotUnderstood{Pool: pool.Name, OSDs: l.lostOSDs()})
		case lost > 0 && pool.Size-lost < pool.MinSize:
			reasons = append(reasons, PoolBelowMinSize{Pool: pool, Left: pool.Size - lost, CopiesShareHost: l.oneHostStops(pool)})
		}
	}
	return reasons
}

// oneHostStops reports whether one of the lost hosts alone can take the pool below its min_size.
func (l loss) oneHostStops(pool proxmox.CephPool) bool {
	tried := map[string]bool{}
	for _, osd := range l.Layout.OSDs {
		if !osd.Up || !l.lost(osd.Host) || tried[osd.Host] {
			continue
		}
		tried[osd.Host] = true
		if lost, _ := mostCopiesOn(l.Layout, pool, func(other *proxmox.OSD) bool { return other.Host == osd.Host }); pool.Size-lost < pool.MinSize {
			return true
		}
	}
	return false
}

func (l loss) lostOSDs() []int {
	var ids []int
	for _, osd := range l.Layout.OSDs {
		if l.lost(osd.Host) {
			ids = append(ids, osd.ID)
		}
	}
	return ids
}

// mostCopiesOn returns how many copies of one group the pool's rule can put on the
// matching OSDs, and whether the rule could be followed.
func mostCopiesOn(layout *proxmox.CephLayout, pool proxmox.CephPool, match func(*proxmox.OSD) bool) (int, bool) {
	copies := 0
	for _, selection := range pool.Rule {
		roots := find(layout.Roots, func(item *proxmox.CrushItem) bool { return item.Name == selection.Root })
		// A rule that seems to reach no OSD would be safe from every loss.
		if len(roots) == 0 || mostCopiesBelow(roots[0], selection.Steps, pool.Size, func(item *proxmox.CrushItem) bool { return item.OSD != nil }) == 0 {
			return 0, false
		}
		copies += mostCopiesBelow(roots[0], selection.Steps, pool.Size, func(item *proxmox.CrushItem) bool {
			osd := item.OSD
			return osd != nil && osd.Weighted && (selection.Class == "" || osd.Class == selection.Class) && match(osd)
		})
	}
	return min(copies, pool.Size), len(pool.Rule) > 0
}

func mostCopiesBelow(item *proxmox.CrushItem, steps []proxmox.CrushStep, size int, match func(*proxmox.CrushItem) bool) int {
	if len(steps) == 0 {
		return min(1, len(find([]*proxmox.CrushItem{item}, match)))
	}
	step := steps[0]
	var copies []int
	for _, choice := range find(item.Children, func(item *proxmox.CrushItem) bool { return item.Type == step.Type }) {
		copies = append(copies, mostCopiesBelow(choice, steps[1:], size, match))
	}
	count := step.Count
	if count <= 0 {
		count = max(0, size+count)
	}
	slices.Sort(copies)
	sum := 0
	for _, n := range copies[max(0, len(copies)-count):] {
		sum += n
	}
	return sum
}

// find returns the topmost matches among the items and all below them.
func find(items []*proxmox.CrushItem, match func(*proxmox.CrushItem) bool) []*proxmox.CrushItem {
	var found []*proxmox.CrushItem
	for _, item := range items {
		if match(item) {
			found = append(found, item)
		} else {
			found = append(found, find(item.Children, match)...)
		}
	}
	return found
}

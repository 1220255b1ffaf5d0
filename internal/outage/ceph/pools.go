package ceph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// checkPools takes the worst placement that each pool's rule allows. Proxmox does
// not show the real ones, and a pool of many groups has nearly every one.
func (l loss) checkPools() []Reason {
	if !l.stopsOSD() {
		return nil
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
			reasons = append(reasons, Reason{
				Kind: CannotTell, Pool: pool.Name, Clause: fmt.Sprintf("the CRUSH rule of Ceph pool %s is not understood", pool.Name),
				Fix: "ask Ceph itself: " + l.okToStop(),
			})
		case lost > 0 && pool.Size-lost < pool.MinSize:
			reasons = append(reasons, Reason{
				Kind: PoolBelowMinSize, Pool: pool.Name, Fix: l.poolFix(pool),
				Clause: fmt.Sprintf("Ceph pool %s can be left with %d of %d copies, below its min_size of %d", pool.Name, pool.Size-lost, pool.Size, pool.MinSize),
			})
		}
	}
	return reasons
}

// poolFix never advises a lower min_size, which risks the data.
func (l loss) poolFix(pool proxmox.CephPool) string {
	if pool.Size <= pool.MinSize {
		return fmt.Sprintf("give pool %s a size above its min_size, so that it has a copy to spare", pool.Name)
	}
	var hosts []string
	for _, osd := range l.Layout.OSDs {
		if osd.Up && l.lost(osd.Host) && !slices.Contains(hosts, osd.Host) {
			hosts = append(hosts, osd.Host)
		}
	}
	for _, host := range hosts {
		lost, _ := mostCopiesOn(l.Layout, pool, func(osd *proxmox.OSD) bool { return osd.Host == host })
		if pool.Size-lost < pool.MinSize {
			return fmt.Sprintf("give pool %s a CRUSH rule that puts each copy on another host; see its rule with: ceph osd pool get %s crush_rule", pool.Name, words.Shell(pool.Name))
		}
	}
	return "stop one host at a time, with all other OSDs up"
}

func (l loss) okToStop() string {
	command := []string{"ceph osd ok-to-stop"}
	for _, osd := range l.Layout.OSDs {
		if l.lost(osd.Host) {
			command = append(command, fmt.Sprint(osd.ID))
		}
	}
	return strings.Join(command, " ")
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

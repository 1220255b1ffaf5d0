package ceph

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// stopsOSD reports whether an OSD that runs is lost.
func (l loss) stopsOSD() bool {
	return slices.ContainsFunc(l.Layout.OSDs, func(osd *proxmox.OSD) bool { return osd.Up && l.lost(osd.Host) })
}

// checkGroups asks for clean groups, since Proxmox does not show which OSDs hold
// the others. If the hosts' OSDs are down already, the groups need only be active.
func (l loss) checkGroups() []Reason {
	if !slices.ContainsFunc(l.Layout.OSDs, func(osd *proxmox.OSD) bool { return l.lost(osd.Host) && (osd.Up || osd.Weighted) }) {
		return nil
	}
	good, want := proxmox.CephGroups.Active, "active"
	if l.stopsOSD() {
		good, want = proxmox.CephGroups.Clean, "clean"
	}
	var states []string
	bad, all := 0, 0
	for _, g := range l.Status.Groups {
		all += g.Count
		if !good(g) {
			bad += g.Count
			states = append(states, fmt.Sprint(g.Count, " ", g.State))
		}
	}
	switch {
	case !l.Status.ManagerUp, all == 0 && len(l.Layout.Pools) > 0:
		return []Reason{{
			Kind: CannotTell, Clause: "no Ceph manager reports the state of the placement groups",
			Fix: "start one on a host that has it, with: systemctl start ceph-mgr.target",
		}}
	case bad == 0:
		return nil
	}
	verb := "are"
	if bad == 1 {
		verb = "is"
	}
	return []Reason{{
		Kind:   GroupsNotClean,
		Clause: fmt.Sprintf("%d of Ceph's %s %s not %s (%s)", bad, words.Plural(all, "placement group"), verb, want, words.Join(states, "and")),
		Fix:    "bring back any OSD that is down, and wait until all are active+clean in: ceph pg stat",
	}}
}

package ceph

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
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
	notReady := GroupsNotReady{NeedClean: l.stopsOSD()}
	for _, g := range l.Status.Groups {
		notReady.Total += g.Count
		if g.Count > 0 && (!g.Active() || notReady.NeedClean && !g.Clean()) {
			notReady.Groups = append(notReady.Groups, g)
		}
	}
	switch {
	case !l.Status.ManagerUp, notReady.Total == 0 && len(l.Layout.Pools) > 0:
		return []Reason{NoManager{}}
	case len(notReady.Groups) == 0:
		return nil
	}
	return []Reason{notReady}
}

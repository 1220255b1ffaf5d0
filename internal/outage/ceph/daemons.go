package ceph

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func (l loss) checkMonitors() []Reason {
	var out []string
	left, all := 0, len(l.Layout.Monitors)
	for _, m := range l.Layout.Monitors {
		switch {
		case l.lost(m.Host):
		case m.InQuorum:
			left++
		default:
			out = append(out, "mon."+m.Name)
		}
	}
	if 2*left > all {
		return nil
	}
	fix := "run this on hosts that have no monitor, until a majority would be left: pveceph mon create"
	if 2*(left+len(out)) > all {
		fix = fmt.Sprintf("bring back %s first", words.Join(out, "and"))
	}
	return []Reason{{
		Kind: MonitorsMinority, Fix: fix,
		Clause: fmt.Sprintf("%d of Ceph's %s would be left, which is no majority", left, words.Plural(all, "monitor")),
	}}
}

// checkMetadataServers wants a standby for each rank of CephFS that is lost.
func (l loss) checkMetadataServers() []Reason {
	standbys := map[string]int{}
	for _, m := range l.Layout.MetadataServers {
		if m.Standby && !l.lost(m.Host) {
			standbys[m.Serves]++
		}
	}
	var unreplaced []string
	for _, m := range l.Layout.MetadataServers {
		switch {
		case m.Standby || !l.lost(m.Host) || m.Serves != "" && standbys[m.Serves] > 0:
		case standbys[""] > 0:
			standbys[""]--
		default:
			unreplaced = append(unreplaced, "mds."+m.Name)
		}
	}
	if len(unreplaced) == 0 {
		return nil
	}
	return []Reason{{
		Kind: NoMetadataServer, Clause: fmt.Sprintf("CephFS would have no standby to take over from %s", words.Join(unreplaced, "and")),
		Fix: "run this on another host: pveceph mds create",
	}}
}

// Daemons is a host's share of Ceph.
type Daemons struct {
	OSDs     []int // as `ceph osd ok-to-stop` takes them
	Monitors []string
	// Groups are the words for `ceph osd set-group noout` that cover these OSDs and
	// no others: as a rule the host's one CRUSH bucket.
	Groups []string
	// NoOut says that the host has OSDs, and that noout is set for each: for the
	// cluster, a bucket, its class or itself.
	NoOut bool
}

// DaemonsOf returns the daemons of a host, up or down. It has none while Ceph's layout is unknown.
func DaemonsOf(c *proxmox.Cluster, host string) Daemons {
	var d Daemons
	layout, status := c.Ceph.Layout, c.Ceph.Status
	if layout == nil || status == nil {
		return d
	}
	for _, m := range layout.Monitors {
		if m.Host == host {
			d.Monitors = append(d.Monitors, m.Name)
		}
	}
	noOut := map[int]bool{}
	var walk func(item, parent *proxmox.CrushItem, flagged bool)
	walk = func(item, parent *proxmox.CrushItem, flagged bool) {
		flagged = flagged || slices.Contains(status.NoOutItems, item.Name)
		for _, child := range item.Children {
			walk(child, item, flagged)
		}
		if item.OSD == nil || item.OSD.Host != host {
			return
		}
		noOut[item.OSD.ID] = noOut[item.OSD.ID] || flagged || slices.Contains(status.NoOutClasses, item.OSD.Class)
		group := item
		if parent != nil && parent.Type == "host" && holdsOnly(parent, host) {
			group = parent
		}
		if !slices.Contains(d.Groups, group.Name) {
			d.Groups = append(d.Groups, group.Name)
		}
	}
	for _, root := range layout.Roots {
		walk(root, nil, layout.NoOut)
	}
	for _, osd := range layout.OSDs {
		if osd.Host == host {
			d.OSDs = append(d.OSDs, osd.ID)
		}
	}
	slices.Sort(d.Groups)
	d.NoOut = len(d.OSDs) > 0 && !slices.ContainsFunc(d.OSDs, func(id int) bool { return !noOut[id] })
	return d
}

func holdsOnly(bucket *proxmox.CrushItem, host string) bool {
	return !slices.ContainsFunc(bucket.Children, func(item *proxmox.CrushItem) bool { return item.OSD == nil || item.OSD.Host != host })
}

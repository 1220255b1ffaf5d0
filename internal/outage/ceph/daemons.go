package ceph

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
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
	if 2*(left+len(out)) <= all {
		out = nil
	}
	return []Reason{MonitorsMinority{Left: left, Total: all, OutOfQuorum: out}}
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
	return []Reason{NoStandby{Daemons: unreplaced}}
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
	for _, osd := range flaggedOSDs(c.Ceph, func(name string) bool { return name == host }) {
		noOut[osd.item.OSD.ID] = noOut[osd.item.OSD.ID] || osd.has("noout")
		group := osd.item
		if osd.parent != nil && osd.parent.Type == "host" && holdsOnly(osd.parent, host) {
			group = osd.parent
		}
		if !slices.Contains(d.Groups, group.Name) {
			d.Groups = append(d.Groups, group.Name)
		}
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

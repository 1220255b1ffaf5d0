package storage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/operator/rook"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// RookOutcome is a Ceph of Rook's that the loss would stop in whole or in part, or may.
type RookOutcome struct {
	*rook.Ceph
	Reasons []ceph.Reason
}

// assessRook applies the rule for Proxmox's Ceph to each of Rook's, with nodes in the place of hosts.
func (l *Loss) assessRook() {
	for _, c := range l.Of.Rook {
		if !slices.ContainsFunc(slices.Concat(c.OSDs, c.Monitors), func(d rook.Daemon) bool { return l.nodes[d.Node] }) {
			continue
		}
		l.takesRook = true
		if c.Unread != "" {
			l.addUnread(c.Unread)
		}
		if c.Record == nil {
			continue
		}
		asHosts := &proxmox.Cluster{Ceph: proxmox.Ceph{Exists: true, Status: statusOf(c), Layout: layoutOf(c)}}
		for i := range l.Of.cluster.Nodes {
			asHosts.Hosts = append(asHosts.Hosts, proxmox.Host{Name: l.Of.cluster.Nodes[i].Name, State: proxmox.Online})
		}
		if reasons := ceph.Assess(asHosts, slices.Sorted(maps.Keys(l.nodes))).Reasons; len(reasons) > 0 {
			l.Rook = append(l.Rook, RookOutcome{c, reasons})
		}
	}
}

// statusOf has one placement group that stands for them all.
func statusOf(c *rook.Ceph) *proxmox.CephStatus {
	state := "active+clean"
	if c.GroupsInactive() {
		state = "inactive"
	} else if c.GroupsUnclean() {
		state = "active+degraded"
	}
	return &proxmox.CephStatus{ManagerUp: c.Record.HealthKnown, Groups: []proxmox.CephGroups{{State: state, Count: 1}}}
}

func layoutOf(c *rook.Ceph) *proxmox.CephLayout {
	layout, top := &proxmox.CephLayout{}, &proxmox.CrushItem{}
	for _, d := range c.OSDs {
		id, _ := strconv.Atoi(d.Name) // it only names the OSD
		osd := &proxmox.OSD{ID: id, Host: d.Node, Class: d.Class(), Up: d.Up, Weighted: !c.Replaced(d)}
		layout.OSDs = append(layout.OSDs, osd)
		parent := bucketIn(top, "root", cmp.Or(d.Location("root"), "default"))
		for _, level := range slices.Backward(rook.Levels()) {
			if name := d.Location(level); name != "" {
				parent = bucketIn(parent, level, name)
			}
		}
		parent.Children = append(parent.Children, &proxmox.CrushItem{Name: "osd." + d.Name, Type: "osd", OSD: osd})
	}
	layout.Roots = top.Children
	for _, d := range c.Monitors {
		layout.Monitors = append(layout.Monitors, proxmox.CephMonitor{Name: d.Name, Host: d.Node, InQuorum: d.Up})
	}
	// A monitor whose pod is missing still has a vote.
	for len(layout.Monitors) < c.Record.Monitors {
		layout.Monitors = append(layout.Monitors, proxmox.CephMonitor{})
	}
	for _, p := range c.Pools {
		pool := proxmox.CephPool{Name: p.Name, Size: p.Size, MinSize: p.MinSize}
		if p.Size > 0 && !c.Record.Stretched {
			pool.Rule = []proxmox.CrushSelection{{Root: p.Root, Class: classOf(p, c), Steps: stepsOf(p)}}
		}
		layout.Pools = append(layout.Pools, pool)
	}
	return layout
}

// classOf returns a pool's device class, or any if some OSD does not show its own.
func classOf(p rook.Pool, c *rook.Ceph) string {
	if slices.ContainsFunc(c.OSDs, func(d rook.Daemon) bool { return d.Class() == "" }) {
		return ""
	}
	return p.Class
}

func stepsOf(p rook.Pool) []proxmox.CrushStep {
	domain := cmp.Or(p.FailureDomain, "host")
	if p.PerDomain == 0 {
		return []proxmox.CrushStep{{Type: domain}}
	}
	return []proxmox.CrushStep{{Type: domain}, {Count: p.PerDomain, Type: p.SubDomain}}
}

// bucketIn returns a child of a bucket, which it adds if need be.
func bucketIn(parent *proxmox.CrushItem, level, name string) *proxmox.CrushItem {
	for _, child := range parent.Children {
		if child.Type == level && child.Name == name {
			return child
		}
	}
	child := &proxmox.CrushItem{Name: name, Type: level}
	parent.Children = append(parent.Children, child)
	return child
}

// rookOf returns the Ceph of Rook's that holds a group's volumes, or nil.
func (v *Volumes) rookOf(g *group) *rook.Ceph {
	for _, c := range v.Rook {
		if c.Namespace == g.Ceph.ClusterID {
			return c
		}
	}
	// A RADOS namespace or a subvolume group has a hash for an ID. Rook's drivers have a prefix, which ceph-csi's own lack.
	for _, c := range v.Rook {
		if strings.Count(g.Name, ".") > strings.Count("rbd.csi.ceph.com", ".") && len(poolsOf(c, g)) > 0 {
			return c
		}
	}
	return nil
}

// poolsOf returns the names of the known pools that a group's volumes lie in.
func poolsOf(c *rook.Ceph, g *group) []string {
	var names []string
	for _, p := range c.Pools {
		if slices.Contains(g.Ceph.Pools, p.Name) || p.Filesystem != "" && p.Filesystem == g.Ceph.Filesystem {
			names = append(names, p.Name)
		}
	}
	return names
}

// proxmoxCephsOf returns the Proxmox clusters whose Ceph may hold a group's volumes. The monitors of a
// ceph-csi volume are in a ConfigMap, so a Ceph that has the volume's pools is taken to be the one.
func (v *Volumes) proxmoxCephsOf(g *group) []*proxmox.Snapshot {
	var sources []*proxmox.Snapshot
	for _, h := range v.index.placement.Hosts {
		c := h.Source.Cluster.Ceph
		lacks := func(name string) bool {
			return c.Layout != nil && !slices.ContainsFunc(c.Layout.Pools, func(p proxmox.CephPool) bool { return p.Name == name })
		}
		if c.Exists && !slices.Contains(sources, h.Source) && !slices.ContainsFunc(g.Ceph.Pools, lacks) {
			sources = append(sources, h.Source)
		}
	}
	return sources
}

func (l *Loss) whyCephLost(g *group) Why {
	if c := l.Of.rookOf(g); c != nil {
		for _, o := range l.Rook {
			if reason := stopsPools(o.Reasons, poolsOf(c, g)); o.Ceph == c && reason != nil {
				return CephStops{Rook: c.Namespace, Reason: reason}
			}
		}
		return nil
	}
	for _, source := range l.Of.proxmoxCephsOf(g) {
		var hosts []string
		for _, h := range l.chain.Hosts {
			if h.Source == source {
				hosts = append(hosts, h.Name)
			}
		}
		if reason := stopsPools(ceph.Assess(source.Cluster, hosts).Reasons, g.Ceph.Pools); len(hosts) > 0 && reason != nil {
			return CephStops{Reason: reason}
		}
	}
	return nil
}

// stopsPools returns the reason that stops some of the pools on any day, or nil. A recovery that is under way is none.
func stopsPools(reasons []ceph.Reason, pools []string) ceph.Reason {
	for _, reason := range reasons {
		switch r := reason.(type) {
		case ceph.MonitorsMinority:
			return r
		case ceph.PoolBelowMinSize:
			if slices.Contains(pools, r.Pool.Name) {
				return r
			}
		}
	}
	return nil
}

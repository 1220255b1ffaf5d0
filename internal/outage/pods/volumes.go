package pods

import (
	"fmt"
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// volumes returns the volumes that the pod's replacement will have too.
func (c *Cluster) volumes(p *pod) (volumes []*kube.Volume) {
	// An ephemeral volume is made anew, so it does not hold its pod.
	if p.Volumes == nil || p.Volumes.Unmodelled {
		return nil
	}
	for _, name := range p.Claims() {
		if volume := c.volumeOf(kube.Key{Namespace: p.Namespace, Name: name}); volume != nil {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

// volumesKnown reports whether those, and their attach limits, are all there is to know.
func (c *Cluster) volumesKnown(p *pod) bool {
	if p.Volumes == nil {
		return true
	}
	return !p.Volumes.Unmodelled && !slices.ContainsFunc(p.Claims(), func(name string) bool {
		volume := c.volumeOf(kube.Key{Namespace: p.Namespace, Name: name})
		return volume == nil || volume.Driver != "" && c.source.Scheduling.CSINodes == nil
	})
}

func (c *Cluster) volumeOf(key kube.Key) *kube.Volume {
	claim := c.source.Scheduling.Claims[key]
	if claim == nil {
		return nil
	}
	return c.source.Scheduling.Volumes[kube.Key{Name: claim.Volume}]
}

// reach is the nodes that can use some volumes.
type reach struct{ area }

func (c *Cluster) reach(volumes []*kube.Volume) *reach {
	var key []byte
	for _, v := range volumes {
		if v.NodeAffinity != nil || v.Zones != nil {
			key = fmt.Appendf(key, "%t %q %q ", v.NodeAffinity == nil, v.NodeAffinity, v.Zones)
		}
	}
	if r := c.reaches[string(key)]; r != nil {
		return r
	}
	nodes := c.allNodes.nodes[""]
	for _, v := range volumes {
		if named, ok := c.namedNodes(v.NodeAffinity); ok && len(named) < len(nodes) {
			nodes = named
		}
	}
	r := &reach{}
	for _, n := range nodes {
		if !slices.ContainsFunc(volumes, func(v *kube.Volume) bool { return !reachesVolume(v, &c.nodes[n]) }) {
			r.nodes = append(r.nodes, n)
		}
	}
	c.reaches[string(key)] = r
	return r
}

// reachesVolume is the VolumeBinding and VolumeZone filters.
func reachesVolume(v *kube.Volume, n *node) bool {
	if !matchesTerms(v.NodeAffinity, n, false) {
		return false
	}
	if len(v.Zones) == 0 || !slices.ContainsFunc(kube.ZoneLabels(), func(key string) bool { _, ok := n.Labels.Get(key); return ok }) {
		return true
	}
	newer := map[string]string{kube.BetaZoneLabel: kube.ZoneLabel, kube.BetaRegionLabel: kube.RegionLabel}
	return !slices.ContainsFunc(v.Zones, func(r kube.Requirement) bool {
		value, ok := n.Labels.Get(r.Key)
		if !ok {
			value, ok = n.Labels.Get(newer[r.Key])
		}
		return !r.Accepts(value, ok)
	})
}

// soleClaimUsers is the VolumeRestrictions filter: any other user of a
// ReadWriteOncePod claim blocks every node.
func (c *Cluster) soleClaimUsers(p *pod) (users []*pod) {
	for _, name := range p.Claims() {
		key := kube.Key{Namespace: p.Namespace, Name: name}
		if claim := c.source.Scheduling.Claims[key]; claim != nil && claim.OnePod && !p.Volumes.Unmodelled {
			users = append(users, c.claimUsers[key]...)
		}
	}
	return users
}

// sharesAttachment reports whether the pod runs beside another for the sake of a volume that
// attaches to one node. The scheduler may part them, and then one is bound and never starts.
func (c *Cluster) sharesAttachment(p *pod) bool {
	return slices.ContainsFunc(p.Claims(), func(name string) bool {
		key := kube.Key{Namespace: p.Namespace, Name: name}
		users := c.claimUsers[key]
		if len(users) < 2 {
			return false
		}
		volume := c.volumeOf(key)
		return volume != nil && volume.OneNode &&
			// Pods that run on two nodes show that the driver needs no attachment.
			!slices.ContainsFunc(users, func(other *pod) bool { return other.node != p.node && c.serves(other) }) &&
			slices.ContainsFunc(users, func(other *pod) bool { return other != p && other.node == p.node && !other.terminating })
	})
}

// attachments is the pod's side of the NodeVolumeLimits filter. A volume that
// another pod has too may be attached already.
func (c *Cluster) attachments(p *pod) (needs []need) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.Claims()))) {
		key := kube.Key{Namespace: p.Namespace, Name: name}
		volume := c.volumeOf(key)
		if volume == nil || volume.Driver == "" {
			continue
		}
		d := c.dimension(dimensionName{name: volume.Driver, attachments: true})
		i := slices.IndexFunc(needs, func(n need) bool { return n.dimension == d })
		if i < 0 {
			i, needs = len(needs), append(needs, need{dimension: d})
		}
		needs[i].most++
		if len(c.claimUsers[key]) == 1 {
			needs[i].least++
		}
	}
	return needs
}

// freeAttachments is the node's side, counting the pods that holds accepts.
func (c *Cluster) freeAttachments(n *node, driver string, holds func(*pod) bool) float64 {
	csiNode := c.source.Scheduling.CSINodes[kube.Key{Name: n.Name}]
	if csiNode == nil {
		return math.Inf(1)
	}
	limit, limited := csiNode.Limits[driver]
	if !limited {
		return math.Inf(1)
	}
	attached := map[*kube.Volume]bool{}
	for _, p := range n.pods {
		for _, name := range p.Claims() {
			if v := c.volumeOf(kube.Key{Namespace: p.Namespace, Name: name}); v != nil && v.Driver == driver && holds(p) {
				attached[v] = true
			}
		}
	}
	return float64(limit - len(attached))
}

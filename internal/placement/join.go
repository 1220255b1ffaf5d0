package placement

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// match is a guest or a host and its method, or a reason.
type match struct {
	candidate
	host   string
	method Method
	reason Reason
	// mayBeOnLiveHost is true if what is missing could put the node on a host that is up.
	mayBeOnLiveHost bool
}

// byHost matches a node that is a host itself.
func (x *index) byHost(pveCluster, name string, method Method) match {
	v := match{reason: NotFound}
	for _, source := range x.sources {
		if source.Last == nil || pveCluster != "" && source.Name != pveCluster {
			continue
		}
		i := slices.IndexFunc(source.Last.Hosts, func(h proxmox.Host) bool { return strings.EqualFold(h.Name, name) })
		if i < 0 {
			continue
		}
		if v.method != "" {
			return match{reason: Ambiguous}
		}
		v = match{candidate: candidate{source: source}, host: source.Last.Hosts[i].Name, method: method}
	}
	return v
}

func (x *index) override(o Override) match {
	if o.PVEHost != "" {
		v := x.byHost(o.PVECluster, o.PVEHost, ByOverride)
		if v.reason == NotFound && x.unread {
			v.reason = HostUnreachable
		}
		return v
	}
	found := slices.DeleteFunc(x.byVMID(o.VMID), func(c candidate) bool { return o.PVECluster != "" && c.source.Name != o.PVECluster })
	switch {
	case len(found) == 1:
		return match{candidate: found[0], method: ByOverride}
	case len(found) > 1:
		return match{reason: Ambiguous}
	case x.unread:
		return match{reason: HostUnreachable}
	}
	return match{reason: NotFound}
}

func (x *index) find(c clues) match {
	if c.hasUUID() {
		if v, decided := x.matchUUID(c); decided {
			return v
		}
	}
	byVMID, byName := groupOf(x.byVMID(c.vmid)), x.byName(c.name)
	switch {
	case x.unread:
		// VMIDs and names repeat across clusters, so all of them must be known.
		return match{reason: HostUnreachable, mayBeOnLiveHost: byVMID.online || byName.online}
	case byVMID.count > 0:
		return c.only(byVMID, ByProviderID)
	case byName.count > 0:
		return c.only(byName, ByName)
	}
	v := x.byHost("", c.name, ByName)
	if v.reason == NotFound && x.unreachable {
		return match{reason: HostUnreachable, mayBeOnLiveHost: x.configPartDown}
	}
	return v
}

// matchUUID reports false if the weaker methods may be tried.
func (x *index) matchUUID(c clues) (match, bool) {
	found := x.byUUID[c.uuids[0]]
	if found.count == 0 {
		found = x.byUUID[c.uuids[1]]
	}
	if found.count > 1 && found.notStopped != 1 {
		return match{reason: Ambiguous}, true
	}
	// A running match stands. Any other could lose to a VM that is not known yet.
	if found.notStopped == 0 {
		for _, likely := range []group{groupOf(x.byVMID(c.vmid)), x.byName(c.name)} {
			if other := likely.uuidMissing; other.Guest != nil {
				return match{reason: other.uuidMissing(), mayBeOnLiveHost: other.online()}, true
			}
		}
		if x.mayBePending(c.size) {
			return match{reason: Pending}, true
		}
		if x.unreachable && found.count > 0 {
			return match{reason: HostUnreachable, mayBeOnLiveHost: x.configPartDown}, true
		}
	}
	return match{candidate: found.best, method: ByUUID}, found.count > 0
}

// only picks the one candidate that no UUID rules out. No guest has the node's own.
func (c clues) only(candidates group, method Method) match {
	left := candidates.tally
	if c.hasUUID() {
		left = candidates.withoutUUID
	}
	switch {
	case left.count == 0:
		return match{reason: UUIDMismatch}
	case left.count == 1, method == ByName && left.notStopped == 1:
		return match{candidate: left.best, method: method}
	}
	return match{reason: Ambiguous}
}

func (p *Placement) join(sources []*proxmox.Snapshot, overrides []Override) {
	x := newIndex(sources)
	hosts := map[*proxmox.Host]*Host{}
	for i := range p.Hosts {
		hosts[p.Hosts[i].Host] = &p.Hosts[i]
	}
	overridden := map[[2]string]Override{}
	for _, o := range overrides {
		overridden[[2]string{o.KubeCluster, o.Node}] = o
	}
	for c := range p.Clusters {
		cluster := &p.Clusters[c]
		for i := range cluster.Nodes {
			n := &cluster.Nodes[i]
			var v match
			if o, ok := overridden[[2]string{cluster.Source.Name, n.Name}]; ok {
				v = x.override(o)
			} else {
				v = x.find(cluesOf(n.NodeRecord))
			}
			if v.Guest != nil {
				v.host = v.Host
			}
			switch {
			case v.method == "":
				n.Unmatched = v.reason
				cluster.Incomplete = cluster.Incomplete || v.mayBeOnLiveHost || v.reason == Pending
			case v.source.Cluster == nil:
				n.Unmatched = HostUnreachable
			default:
				n.Method, n.Guest, n.Host = v.method, v.Guest, hosts[v.source.Cluster.Host(v.host)]
			}
		}
	}
	p.shareGuests()
}

// shareGuests deals with the guests that several nodes claim.
func (p *Placement) shareGuests() {
	claims, strongClaims := map[*proxmox.Guest]int{}, map[*proxmox.Guest]int{}
	for n := range p.nodesInGuests {
		claims[n.Guest]++
		if n.Method != ByName {
			strongClaims[n.Guest]++
		}
	}
	offers := make(map[*proxmox.Guest]float64, len(claims))
	for n := range p.nodesInGuests {
		// A name is no evidence for a guest that another node claims too.
		if n.Method == ByName && claims[n.Guest] > 1 {
			n.Method, n.Guest, n.Host, n.Unmatched = "", nil, nil, Ambiguous
			continue
		}
		n.SharesGuest = strongClaims[n.Guest] > 1
		offers[n.Guest] += n.offeredMemory()
	}
	for n := range p.nodesInGuests {
		n.guestOffers = offers[n.Guest]
	}
}

func (p *Placement) nodesInGuests(yield func(*Node) bool) {
	for _, cluster := range p.Clusters {
		for i := range cluster.Nodes {
			if n := &cluster.Nodes[i]; n.Guest != nil && !yield(n) {
				return
			}
		}
	}
}

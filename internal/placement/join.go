package placement

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// candidate is a guest of some cluster.
type candidate struct {
	*proxmox.Guest
	source *proxmox.Snapshot
}

// match is a guest or a host and its method, or a reason.
type match struct {
	candidate
	host   string
	method Method
	reason Reason
	// mayBeOnLiveHost is true if what is missing could put the node on a host that is up.
	mayBeOnLiveHost bool
}

// index finds guests across all clusters. It has the last known guests of a
// cluster that is down, so that its nodes are not matched to namesakes elsewhere.
type index struct {
	sources        []*proxmox.Snapshot
	byUUID, byName map[string][]candidate

	configsPending bool // some VM's UUID is still to be looked up for the first time
	unreachable    bool // some VM's UUID cannot be looked up
	configPartDown bool // that is so in a cluster that is up, as its config part is down
	unread         bool // some cluster has never been read
}

func newIndex(sources []*proxmox.Snapshot) *index {
	guests := 0
	for _, source := range sources {
		if source.Last != nil {
			guests += len(source.Last.Guests)
		}
	}
	x := &index{sources: sources, byUUID: make(map[string][]candidate, guests), byName: make(map[string][]candidate, guests)}
	for _, source := range sources {
		if source.Last == nil {
			x.unread = true
			continue
		}
		for i := range source.Last.Guests {
			c := candidate{&source.Last.Guests[i], source}
			if c.Template {
				continue
			}
			if uuid := uuidOf(c.Guest); uuid != "" {
				x.byUUID[uuid] = append(x.byUUID[uuid], c)
			}
			if name := shortName(c.Name); name != "" {
				x.byName[name] = append(x.byName[name], c)
			}
			// A VM made after the first round of lookups holds up only the node that points at it.
			x.configsPending = x.configsPending || c.uuidMissing() == Pending && source.Last.ConfigsPending
			x.unreachable = x.unreachable || c.uuidMissing() == HostUnreachable
			x.configPartDown = x.configPartDown || c.uuidMissing() == HostUnreachable && c.online() && source.Parts.Down(proxmox.PartConfig)
		}
	}
	return x
}

// uuidMissing says why a VM's UUID is not known, if it should be.
func (c candidate) uuidMissing() Reason {
	switch {
	case c.Kind != proxmox.QEMU || c.Config != nil || c.ConfigState == proxmox.ConfigAbsent:
		return ""
	case c.ConfigState == proxmox.ConfigPending && c.source.Cluster != nil:
		return Pending
	}
	return HostUnreachable
}

func (c candidate) online() bool {
	return c.source.Cluster != nil && c.source.Cluster.Host(c.Host).State == proxmox.Online
}

func (x *index) byVMID(vmid int) []candidate {
	var found []candidate
	for _, source := range x.sources {
		if source.Last == nil {
			continue
		}
		if g := source.Last.Guest(vmid); g != nil && !g.Template {
			found = append(found, candidate{g, source})
		}
	}
	return found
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
	byVMID, byName := x.byVMID(c.vmid), x.byName[c.name]
	if c.hasUUID() {
		if v, decided := x.matchUUID(c, slices.Concat(byVMID, byName)); decided {
			return v
		}
	}
	switch {
	case x.unread:
		// VMIDs and names repeat across clusters, so all of them must be known.
		return match{reason: HostUnreachable, mayBeOnLiveHost: slices.ContainsFunc(byVMID, candidate.online) || slices.ContainsFunc(byName, candidate.online)}
	case len(byVMID) > 0:
		return c.only(byVMID, ByProviderID)
	case len(byName) > 0:
		return c.only(byName, ByName)
	}
	v := x.byHost("", c.name, ByName)
	if v.reason == NotFound && x.unreachable {
		return match{reason: HostUnreachable, mayBeOnLiveHost: x.configPartDown}
	}
	return v
}

// matchUUID reports false if the weaker methods may be tried.
func (x *index) matchUUID(c clues, likely []candidate) (match, bool) {
	found := x.byUUID[c.uuids[0]]
	if len(found) == 0 {
		found = x.byUUID[c.uuids[1]]
	}
	if len(found) > 1 {
		found = notStopped(found)
		if len(found) != 1 {
			return match{reason: Ambiguous}, true
		}
	}
	// A running match stands. Any other could lose to a VM that is not known yet.
	if len(found) == 0 || found[0].State == proxmox.Stopped {
		for _, other := range likely {
			if reason := other.uuidMissing(); reason != "" {
				return match{reason: reason, mayBeOnLiveHost: other.online()}, true
			}
		}
		if x.configsPending {
			return match{reason: Pending}, true
		}
		if x.unreachable && len(found) > 0 {
			return match{reason: HostUnreachable, mayBeOnLiveHost: x.configPartDown}, true
		}
	}
	if len(found) == 0 {
		return match{}, false
	}
	return match{candidate: found[0], method: ByUUID}, true
}

// notStopped tells a guest from its copies. A restored backup keeps its name and
// its UUID, and is usually left stopped.
func notStopped(candidates []candidate) []candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.State == proxmox.Stopped })
}

// only picks the one candidate that no UUID rules out.
func (c clues) only(candidates []candidate, method Method) match {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(other candidate) bool { return c.contradicts(other.Guest) })
	if len(candidates) == 0 {
		return match{reason: UUIDMismatch}
	}
	if len(candidates) > 1 && method == ByName {
		candidates = notStopped(candidates)
	}
	if len(candidates) != 1 {
		return match{reason: Ambiguous}
	}
	return match{candidate: candidates[0], method: method}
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

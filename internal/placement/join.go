package placement

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Method is how a node was tied to its guest.
type Method string

// The methods, from the strongest.
const (
	ByOverride   Method = "override"
	ByUUID       Method = "uuid"
	ByProviderID Method = "provider_id"
	ByName       Method = "name"
)

// Reason is why a node is tied to no guest.
type Reason string

// The reasons.
const (
	NotFound        Reason = "not_found"
	Ambiguous       Reason = "ambiguous"
	UUIDMismatch    Reason = "uuid_mismatch"
	Pending         Reason = "pending"          // a config that could decide it has not been looked up yet
	HostUnreachable Reason = "host_unreachable" // what could decide it is on a host or in a cluster that is down
)

// Explained puts the reason into words.
func (r Reason) Explained() string {
	switch r {
	case NotFound:
		return "no guest matches, which is normal for bare metal"
	case Ambiguous:
		return "several guests match, or another node claims the same one"
	case UUIDMismatch:
		return "the guest with its VMID or name has another UUID"
	case Pending:
		return "the guest configs are still being looked up"
	case HostUnreachable:
		return "a host or source that could tell is down"
	}
	return string(r)
}

// candidate is a guest of some cluster.
type candidate struct {
	*proxmox.Guest
	source *proxmox.Snapshot
}

// verdict is a guest and its method, or a reason.
type verdict struct {
	candidate
	method Method
	reason Reason
	// open is true if what is missing could put the node on a host that is up.
	open bool
}

// index finds guests across all clusters. It has the last known guests of a
// cluster that is down, so that its nodes are not matched to namesakes elsewhere.
type index struct {
	sources        []*proxmox.Snapshot
	byUUID, byName map[string][]candidate

	surveying   bool // some VM's UUID is still to be looked up for the first time
	unreachable bool // some VM's UUID cannot be looked up
	blind       bool // that is so in a cluster that is up, as its config part is down
	unread      bool // some cluster has never been read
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
			// A VM made after the survey holds up only the node that points at it.
			x.surveying = x.surveying || c.hidden() == Pending && source.Last.Surveying
			x.unreachable = x.unreachable || c.hidden() == HostUnreachable
			x.blind = x.blind || c.hidden() == HostUnreachable && c.online() && source.Parts.Down(proxmox.PartConfig)
		}
	}
	return x
}

// hidden says why a VM's UUID is not known, if it should be.
func (c candidate) hidden() Reason {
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

func (x *index) override(o Override) verdict {
	found := slices.DeleteFunc(x.byVMID(o.VMID), func(c candidate) bool { return o.PVECluster != "" && c.source.Name != o.PVECluster })
	switch {
	case len(found) == 1:
		return verdict{candidate: found[0], method: ByOverride}
	case len(found) > 1:
		return verdict{reason: Ambiguous}
	case x.unread:
		return verdict{reason: HostUnreachable}
	}
	return verdict{reason: NotFound}
}

func (x *index) match(c clues) verdict {
	byVMID, byName := x.byVMID(c.vmid), x.byName[c.name]
	if c.hasUUID() {
		if v, decided := x.matchUUID(c, slices.Concat(byVMID, byName)); decided {
			return v
		}
	}
	switch {
	case x.unread:
		// VMIDs and names repeat across clusters, so all of them must be known.
		return verdict{reason: HostUnreachable, open: slices.ContainsFunc(byVMID, candidate.online) || slices.ContainsFunc(byName, candidate.online)}
	case len(byVMID) > 0:
		return c.only(byVMID, ByProviderID)
	case len(byName) > 0:
		return c.only(byName, ByName)
	case x.unreachable:
		return verdict{reason: HostUnreachable, open: x.blind}
	}
	return verdict{reason: NotFound}
}

// matchUUID reports false if the weaker methods may be tried.
func (x *index) matchUUID(c clues, likely []candidate) (verdict, bool) {
	found := x.byUUID[c.uuids[0]]
	if len(found) == 0 {
		found = x.byUUID[c.uuids[1]]
	}
	// A restored backup keeps its UUID, and is usually left stopped.
	if len(found) > 1 {
		found = slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return c.State == proxmox.Stopped })
		if len(found) != 1 {
			return verdict{reason: Ambiguous}, true
		}
	}
	// A running match stands. Any other could lose to a VM that is not known yet.
	if len(found) == 0 || found[0].State == proxmox.Stopped {
		for _, other := range likely {
			if reason := other.hidden(); reason != "" {
				return verdict{reason: reason, open: other.online()}, true
			}
		}
		if x.surveying {
			return verdict{reason: Pending}, true
		}
		if x.unreachable && len(found) > 0 {
			return verdict{reason: HostUnreachable, open: x.blind}, true
		}
	}
	if len(found) == 0 {
		return verdict{}, false
	}
	return verdict{candidate: found[0], method: ByUUID}, true
}

// only picks the one candidate that no UUID rules out.
func (c clues) only(candidates []candidate, method Method) verdict {
	v := verdict{reason: UUIDMismatch}
	for _, candidate := range candidates {
		if c.contradicts(candidate.Guest) {
			continue
		}
		if v.method != "" {
			return verdict{reason: Ambiguous}
		}
		v = verdict{candidate: candidate, method: method}
	}
	return v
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

	claims := map[*proxmox.Guest]int{}
	for _, cluster := range p.Clusters {
		for i := range cluster.Nodes {
			n := &cluster.Nodes[i]
			var v verdict
			if o, ok := overridden[[2]string{cluster.Source.Name, n.Name}]; ok {
				v = x.override(o)
			} else {
				v = x.match(cluesOf(n.NodeRecord))
			}
			switch {
			case v.method == "":
				n.Unmatched, n.open = v.reason, v.open || v.reason == Pending
			case v.source.Cluster == nil:
				n.Unmatched = HostUnreachable
			default:
				n.Method, n.Guest, n.Host = v.method, v.Guest, hosts[v.source.Cluster.Host(v.Host)]
				claims[v.Guest]++
			}
		}
	}
	// A name is no evidence for a guest that another node claims too.
	for _, cluster := range p.Clusters {
		for i := range cluster.Nodes {
			if n := &cluster.Nodes[i]; n.Method == ByName && claims[n.Guest] > 1 {
				n.Method, n.Guest, n.Host, n.Unmatched = "", nil, nil, Ambiguous
			}
		}
	}
}

package placement

import "github.com/pvestack/pvestack_exporter/internal/proxmox"

// candidate is a guest of some cluster.
type candidate struct {
	*proxmox.Guest
	source *proxmox.Snapshot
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

// tally counts candidates, so that no node has to go through those that share its clue.
type tally struct {
	// A restored backup keeps its name and its UUID, and is usually left stopped.
	count, notStopped int
	best              candidate // one that is not stopped, if there is any
}

func (t tally) with(c candidate) tally {
	if t.notStopped == 0 {
		t.best = c
	}
	t.count++
	if c.State != proxmox.Stopped {
		t.notStopped++
	}
	return t
}

// group sums up the candidates of one name or VMID.
type group struct {
	tally
	withoutUUID tally
	uuidMissing candidate // the first one
	online      bool      // some are on a host that is
}

func (g *group) add(c candidate) {
	g.tally, g.online = g.with(c), g.online || c.online()
	if uuidOf(c.Guest) == "" {
		g.withoutUUID = g.withoutUUID.with(c)
	}
	if g.uuidMissing.Guest == nil && c.uuidMissing() != "" {
		g.uuidMissing = c
	}
}

func groupOf(candidates []candidate) (g group) {
	for _, c := range candidates {
		g.add(c)
	}
	return g
}

// index finds guests across all clusters. It has the last known guests of a
// cluster that is down, so that its nodes are not matched to namesakes elsewhere.
type index struct {
	sources []*proxmox.Snapshot
	byUUID  map[string]tally
	names   map[string]*group // nil until a UUID does not decide

	pending        map[size]bool // of the VMs whose UUID is still to be looked up for the first time
	unreachable    bool          // some VM's UUID cannot be looked up
	configPartDown bool          // that is so in a cluster that is up, as its config part is down
	unread         bool          // some cluster has never been read
}

func newIndex(sources []*proxmox.Snapshot) *index {
	x, guests := &index{sources: sources, pending: map[size]bool{}}, 0
	for _, source := range sources {
		if source.Last == nil {
			x.unread = true
		} else {
			guests += len(source.Last.Guests)
		}
	}
	x.byUUID = make(map[string]tally, guests)
	for c := range x.candidates {
		if uuid := uuidOf(c.Guest); uuid != "" {
			x.byUUID[uuid] = x.byUUID[uuid].with(c)
		}
		switch reason := c.uuidMissing(); {
		// A VM made after the first round of lookups holds up only the node that points at it.
		case reason == Pending && c.source.Last.ConfigsPending:
			x.pending[guestSize(c.Guest)] = true
		case reason == HostUnreachable:
			x.unreachable = true
			x.configPartDown = x.configPartDown || c.online() && c.source.Parts.Down(proxmox.PartConfig)
		}
	}
	return x
}

func (x *index) candidates(yield func(candidate) bool) {
	for _, source := range x.sources {
		if source.Last == nil {
			continue
		}
		for i := range source.Last.Guests {
			if g := &source.Last.Guests[i]; !g.Template && !yield(candidate{g, source}) {
				return
			}
		}
	}
}

func (x *index) byName(name string) group {
	if x.names == nil {
		x.names = map[string]*group{}
		for c := range x.candidates {
			short := shortName(c.Name)
			if x.names[short] == nil {
				x.names[short] = &group{}
			}
			x.names[short].add(c)
		}
	}
	if g := x.names[name]; g != nil && name != "" {
		return *g
	}
	return group{}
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

// mayBePending reports whether a VM that is still to be looked up could hold a node.
// A stopped one could: Kubernetes takes most of a minute to notice.
func (x *index) mayBePending(node size) bool {
	for guest := range x.pending {
		if guest.mayHold(node) {
			return true
		}
	}
	return false
}

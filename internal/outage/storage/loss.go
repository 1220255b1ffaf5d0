package storage

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
)

// Loss is what a chain does to the volumes of one cluster.
type Loss struct {
	Of   *Volumes
	Down []Down
	Rook []RookOutcome // of the clusters that would not serve as before

	// What is not known.
	Servers []UnknownServer
	Drivers []string // of volumes in use, which are not understood
	Unread  []string // the parts that are needed, and that are not read or lack an object

	chain     *Chain
	nodes     map[string]bool // those that stop
	moves     func(*kube.Pod) bool
	usersDown map[*kube.Pod]bool // the pods that lose a volume

	takesLonghorn, takesRook bool // a node that stops runs one of their daemons
}

// Down is a volume that would be out of reach.
type Down struct {
	*Volume
	Why Why
}

// Why is what takes a volume away. It is one of the types below.
type Why interface{ why() }

// NoReplica says that every good replica of a Longhorn volume is on the nodes that stop.
type NoReplica struct {
	Nodes  []string
	Wanted int // how many replicas the volume should have
}

// CephStops says that a pool of the volume, or the monitors, would stop.
type CephStops struct {
	Rook   string // the namespace of the Ceph; empty for Proxmox's
	Reason ceph.Reason
}

// ServerStops says that the volume's server is a machine that stops.
type ServerStops struct {
	Address string // empty for a volume on a Proxmox storage
	Storage string // empty for any other
	Machine Machine
}

// ServiceStops says that the pods which serve the volume stop, or lose their own data.
type ServiceStops struct {
	Address string
	Service kube.Key
}

func (NoReplica) why()    {}
func (CephStops) why()    {}
func (ServerStops) why()  {}
func (ServiceStops) why() {}

// Lose works out which volumes go with a chain. Moves says whether a pod is safely on another node by then.
func (v *Volumes) Lose(chain *Chain, moves func(*kube.Pod) bool) *Loss {
	l := &Loss{Of: v, chain: chain, nodes: map[string]bool{}, moves: moves, usersDown: map[*kube.Pod]bool{}}
	for i := range v.placed.Nodes {
		if n := &v.placed.Nodes[i]; chain.Stops(Machine{n.Host, n.Guest}) {
			l.nodes[n.Name] = true
		}
	}
	if v.lacksVolume {
		l.addUnread(kube.PartVolumes)
		if v.cluster.Scheduling.Claims == nil {
			l.addUnread(kube.PartClaims)
		}
	}
	l.assessRook()
	l.takesLonghorn = l.takesLonghornNode()
	if l.takesLonghorn && v.Longhorn.Unread() != "" {
		l.addUnread(v.Longhorn.Unread())
	}
	// A pod that serves volumes may lose its own, so go on until nothing more goes.
	left := slices.Clone(v.groups)
	for before := -1; before != len(left); {
		before = len(left)
		left = slices.DeleteFunc(left, l.takes)
	}
	for _, g := range left {
		if g.inUse() {
			l.doubt(g)
		}
	}
	return l
}

// RestsOn reports whether an object that a part lacks could change the loss.
func (l *Loss) RestsOn(part string) bool {
	uses := func(kind kube.BackingKind) bool {
		return len(l.nodes) > 0 && slices.ContainsFunc(l.Of.groups, func(g *group) bool { return g.Kind == kind && g.inUse() })
	}
	switch part {
	case kube.PartServices:
		return uses(kube.Server)
	case kube.PartLonghornVolumes, kube.PartLonghornReplicas, kube.PartLonghornSettings:
		return l.takesLonghorn || uses(kube.LonghornReplicas)
	case kube.PartRookClusters, kube.PartRookPools, kube.PartRookFilesystems, kube.PartRookObjectStores:
		return l.takesRook
	}
	return false
}

// Strands reports whether a pod's replacement could not start after a loss, since its volume is down or stays attached to the dead node.
func (l *Loss) Strands(pod *kube.Pod) bool { return l.usersDown[pod] || l.Of.staysAttached(pod) }

func (l *Loss) addUnread(part string) {
	if !slices.Contains(l.Unread, part) {
		l.Unread = append(l.Unread, part)
	}
}

// takes notes the group's volumes if they go, and reports whether they do.
func (l *Loss) takes(g *group) bool {
	why := l.whyLost(g)
	if why == nil {
		return false
	}
	for _, volume := range g.volumes {
		l.Down = append(l.Down, Down{volume, why})
		for _, pod := range volume.Users {
			l.usersDown[pod] = true
		}
	}
	return true
}

func (l *Loss) whyLost(g *group) Why {
	switch g.Kind {
	case kube.LonghornReplicas:
		return l.whyReplicasLost(l.Of.Longhorn.Volume(g.Name))
	case kube.Ceph:
		return l.whyCephLost(g)
	case kube.ProxmoxStorage:
		for _, s := range l.chain.Storages {
			if s.Name == g.Name {
				return ServerStops{Storage: s.Name, Machine: s.Server}
			}
		}
	case kube.Server:
		for _, s := range g.servers {
			if m, stops := l.chain.stoppedServer([]*Server{s}); stops {
				return ServerStops{Address: s.Address, Machine: m}
			}
			if service := l.Of.services[s]; service != nil && l.takesService(service) {
				return ServiceStops{Address: s.Address, Service: service.Key}
			}
		}
	}
	return nil
}

func (l *Loss) whyReplicasLost(v *longhorn.Volume) Why {
	if v == nil || v.Local {
		return nil
	}
	if copies := l.Of.Longhorn.Copies(v); len(copies) > 0 && !slices.ContainsFunc(copies, func(node string) bool { return !l.nodes[node] }) {
		return NoReplica{Nodes: copies, Wanted: v.Replicas}
	}
	return nil
}

func (l *Loss) takesLonghornNode() bool {
	for node := range l.nodes {
		if l.Of.longhornNodes[node] {
			return true
		}
	}
	return false
}

// doubt notes what is not known about a group in use that is not known to go.
func (l *Loss) doubt(g *group) {
	unknownDriver := g.Kind == kube.UnknownDriver
	switch g.Kind {
	case kube.LonghornReplicas:
		// A volume that is attached has a good replica, so the lists that show none are incomplete.
		if v := l.Of.Longhorn.Volume(g.Name); len(l.nodes) > 0 && (v == nil || !v.HasReplicas()) {
			l.addUnread(cmp.Or(l.Of.Longhorn.Unread(), kube.PartLonghornReplicas))
		}
	case kube.Ceph:
		if c := l.Of.rookOf(g); c == nil {
			unknownDriver = len(l.Of.proxmoxCephsOf(g)) == 0
		} else if l.takesRook && len(poolsOf(c, g)) == 0 {
			l.addUnread(cmp.Or(c.Unread, kube.PartRookPools))
		}
	case kube.Server:
		for _, s := range g.servers {
			l.doubtServer(s)
		}
	}
	if unknownDriver && !slices.Contains(l.Drivers, g.Name) {
		l.Drivers = append(l.Drivers, g.Name)
	}
}

func (l *Loss) doubtServer(s *Server) {
	noted := func(other UnknownServer) bool { return other.Address == s.Address }
	if l.Of.services[s] != nil || len(s.Machines) > 0 || slices.ContainsFunc(l.Servers, noted) {
		return
	}
	if len(l.nodes) > 0 && l.Of.mayBeUnreadService(s) {
		l.Servers = append(l.Servers, UnknownServer{Address: s.Address})
	} else if doubt, found := l.chain.doubtAbout(s); found {
		l.Servers = append(l.Servers, doubt)
	}
}

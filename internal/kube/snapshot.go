// Package kube says what is known of a Kubernetes cluster at one moment, as
// plain values. The readers are in the packages beneath it.
package kube

import (
	"cmp"
	"sort"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/game/agones"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The parts of a Kubernetes source.
const (
	PartNodes          = "nodes"
	PartPods           = "pods"
	PartEvents         = "events"
	PartUsage          = "usage"
	PartGameServers    = "gameservers"
	PartGameServerSets = "gameserversets"
	PartAgonesServers  = "agones_gameservers"
	PartAgonesFleets   = "agones_fleets"
	PartBudgets        = "budgets"
	PartClaims         = "claims"
	PartVolumes        = "volumes"
	PartCSINodes       = "csinodes"
	PartNamespaces     = "namespaces"
	PartServices       = "services"
)

// SchedulingParts returns the parts that only a simulation needs. They are optional.
func SchedulingParts() []string {
	return append([]string{PartBudgets, PartClaims, PartVolumes, PartCSINodes, PartNamespaces}, BackingParts()...)
}

// BackingParts returns those of them that say where a volume's data lives. Each is needed only by some volumes.
func BackingParts() []string {
	return []string{
		PartServices, PartLonghornVolumes, PartLonghornReplicas, PartLonghornSettings,
		PartRookClusters, PartRookPools, PartRookFilesystems, PartRookObjectStores,
	}
}

// Snapshot is what a source knows at one moment. It must not be changed.
type Snapshot struct {
	Name    string // the kube_cluster label
	Parts   health.Parts
	Skipped health.SkippedParts
	Pending []string // the optional parts that have not been tried yet
	Known   Known

	Nodes       []Node         // by name
	Unscheduled *Allocation    // nil unless pods are known
	Games       []game.Set     // of every system
	Kruise      []kruise.Set   // by namespace, then name; only for its own metrics
	Agones      []agones.Fleet // likewise
	PlayersKey  string         // the Agones counter or list that holds players

	Scheduling Scheduling
	Operators  Operators
}

// Scheduling is what a simulation needs besides nodes and pods. A part that is not known is nil.
type Scheduling struct {
	Budgets    map[Key]*Budget
	Claims     map[Key]*Claim
	Volumes    map[Key]*Volume
	CSINodes   map[Key]*CSINode
	Namespaces map[Key]*Labels
	Services   map[Key]*Service
}

// Known says which parts have had a complete list and are not stale. Nothing of
// the others is in the snapshot.
type Known struct {
	Nodes, Pods, Events, Usage, GameServers, GameServerSets, AgonesServers bool
}

// Node is a node and what is on it.
type Node struct {
	*NodeRecord
	Allocation   *Allocation // nil unless pods are known
	Usage        Usage
	EventCounts  []EventCount // by reason, then severity
	RecentEvents []*Event     // newest first; kept only for node detail
}

// Usage is a node's use of resources, from metrics.k8s.io.
type Usage struct {
	Cores, MemoryBytes maybe.Float
}

// Node returns the named node, or nil.
func (s *Snapshot) Node(name string) *Node {
	i := sort.Search(len(s.Nodes), func(i int) bool { return s.Nodes[i].Name >= name })
	if i == len(s.Nodes) || s.Nodes[i].Name != name {
		return nil
	}
	return &s.Nodes[i]
}

// Allocated is one resource of a node, in cores, bytes or a plain number.
type Allocated struct {
	Resource                   string
	Requests, Limits           float64
	RequestsRatio, LimitsRatio maybe.Float // over allocatable; unknown where that is 0
}

// Allocated yields CPU, memory, and every other resource that is allocatable or
// asked for, apart from pods. It yields nothing unless pods are known.
func (n *Node) Allocated(yield func(Allocated) bool) {
	if n.Allocation == nil {
		return
	}
	allocatable, requests, limits := n.Allocatable, n.Allocation.Requests, n.Allocation.Limits
	var buffer [8]Amount
	for _, a := range append(Resources(buffer[:0]), allocatable...).Add(ZeroResources()).Add(requests).Add(limits) {
		allocated := newAllocated(allocatable.next(a.Name), requests.next(a.Name), limits.next(a.Name))
		if a.Name != Pods && !yield(allocated) {
			return
		}
	}
}

// AllocatedOf returns one resource, and false unless pods are known.
func (n *Node) AllocatedOf(resource string) (Allocated, bool) {
	if n.Allocation == nil {
		return Allocated{Resource: resource}, false
	}
	return newAllocated(n.Allocatable.Get(resource), n.Allocation.Requests.Get(resource), n.Allocation.Limits.Get(resource)), true
}

func newAllocated(allocatable, requests, limits Amount) Allocated {
	whole := maybe.Of(allocatable.Value)
	return Allocated{
		Resource: allocatable.Name, Requests: requests.Base(), Limits: limits.Base(),
		RequestsRatio: maybe.Of(requests.Value).Div(whole),
		LimitsRatio:   maybe.Of(limits.Value).Div(whole),
	}
}

// PodsRatio returns the pods that hold resources over those allocatable.
func (n *Node) PodsRatio() maybe.Float {
	if n.Allocation == nil {
		return maybe.Float{}
	}
	return maybe.Of(float64(len(n.Allocation.Pods))).Div(maybe.Of(n.Allocatable.Get(Pods).Value))
}

// Key names an object of some kind.
type Key struct{ Namespace, Name string }

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Compare orders by namespace, then by name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// Package longhorn knows Longhorn's objects, where it keeps a volume's data, and when it lets a node be drained.
package longhorn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

// System is the Longhorn of one cluster.
type System struct {
	cluster operator.Cluster
	Volumes []*Volume // by name; empty if Unread says so

	byName  map[string]*Volume
	byNode  map[string][]*Volume    // those that have a replica there, or are attached there
	budgets map[string]*kube.Budget // of an instance manager, by its node
}

// Volume is a volume and its replicas.
type Volume struct {
	*kube.LonghornVolume
	Name     string
	replicas []*kube.LonghornReplica
	// users are the pods for whose sake it is attached to its node. For a ReadWriteMany volume that is its share manager alone.
	users []*kube.Pod
}

// New indexes Longhorn's objects, of which there may be none.
func New(cluster operator.Cluster) *System {
	s := &System{cluster: cluster, byName: map[string]*Volume{}, byNode: map[string][]*Volume{}, budgets: map[string]*kube.Budget{}}
	for _, b := range cluster.BudgetsOf(kube.Longhorn) {
		node := b.Selector.Required(nodeLabel)
		s.budgets[node] = cmp.Or(s.budgets[node], b)
	}
	if s.Unread() != "" {
		return s
	}
	objects := cluster.Operators
	for _, key := range slices.SortedFunc(maps.Keys(objects.LonghornVolumes), kube.Key.Compare) {
		v := &Volume{LonghornVolume: objects.LonghornVolumes[key], Name: key.Name}
		s.Volumes = append(s.Volumes, v)
		s.byName[v.Name] = v
	}
	for _, r := range objects.LonghornReplicas {
		if v := s.byName[r.Volume]; v != nil && r.Node != "" {
			v.replicas = append(v.replicas, r)
		}
	}
	for _, v := range s.Volumes {
		for _, node := range v.nodes(func(*kube.LonghornReplica) bool { return true }) {
			s.byNode[node] = append(s.byNode[node], v)
		}
		if v.AttachedTo != "" && !slices.ContainsFunc(v.replicas, func(r *kube.LonghornReplica) bool { return r.Node == v.AttachedTo }) {
			s.byNode[v.AttachedTo] = append(s.byNode[v.AttachedTo], v)
		}
	}
	s.findUsers()
	return s
}

func (s *System) findUsers() {
	if len(s.Volumes) == 0 {
		return
	}
	byClaim := make(map[kube.Key]*Volume, len(s.Volumes))
	for _, v := range s.Volumes {
		byClaim[v.Claim] = v
	}
	shareManagers := map[*Volume]*kube.Pod{}
	for pod := range s.cluster.Pods {
		if name, ok := strings.CutPrefix(pod.Name, "share-manager-"); ok && s.byName[name] != nil {
			shareManagers[s.byName[name]] = pod
		}
		for _, claim := range pod.Claims() {
			if v := byClaim[kube.Key{Namespace: pod.Namespace, Name: claim}]; v != nil && v.AttachedTo == pod.Node {
				v.users = append(v.users, pod)
			}
		}
	}
	for v, pod := range shareManagers {
		v.users = []*kube.Pod{pod}
	}
}

// Unread returns a part without which nothing is known of the replicas, or "".
func (s *System) Unread() string {
	switch objects := s.cluster.Operators; {
	case objects.LonghornVolumes == nil:
		return kube.PartLonghornVolumes
	case objects.LonghornReplicas == nil:
		return kube.PartLonghornReplicas
	}
	return ""
}

// Runs reports whether the cluster has an instance manager.
func (s *System) Runs() bool {
	for pod := range s.cluster.Pods {
		if !pod.IsReplica() && !pod.Pinned() && IsInstanceManager(pod) {
			return true
		}
	}
	return false
}

// Volume returns the named volume, or nil.
func (s *System) Volume(name string) *Volume { return s.byName[name] }

// Subject returns the volume's claim, or its own name if it has none.
func (v *Volume) Subject() kube.Key { return cmp.Or(v.Claim, kube.Key{Name: v.Name}) }

// HasReplicas reports whether any replica of the volume has a node.
func (v *Volume) HasReplicas() bool { return len(v.replicas) > 0 }

// IsInstanceManager reports whether a pod runs the engines and replicas of its node.
func IsInstanceManager(pod *kube.Pod) bool {
	return operator.Label(pod, componentLabel) == instanceManager
}

// nodes returns the nodes of the matching replicas, sorted.
func (v *Volume) nodes(match func(*kube.LonghornReplica) bool) []string {
	var nodes []string
	for _, r := range v.replicas {
		if match(r) {
			nodes = append(nodes, r.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Copies returns the working nodes that hold the volume's data, sorted.
func (s *System) Copies(v *Volume) []string {
	return v.nodes(func(r *kube.LonghornReplica) bool { return r.State == kube.ReplicaGood && s.cluster.Up(r.Node) })
}

// Rebuilding returns the attached volumes that lack a replica. Longhorn does not rebuild a detached one.
func (s *System) Rebuilding() []*Volume {
	return slices.DeleteFunc(slices.Clone(s.Volumes), func(v *Volume) bool {
		// A volume's status takes a while to notice a dead node.
		onDeadNode := slices.ContainsFunc(v.replicas, func(r *kube.LonghornReplica) bool {
			return r.State == kube.ReplicaGood && !s.cluster.Up(r.Node)
		})
		return v.AttachedTo == "" || !v.Degraded && !onDeadNode
	})
}

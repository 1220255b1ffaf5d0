// Package longhorn knows Longhorn's objects, where it keeps a volume's data, and when it lets a node be drained.
package longhorn

import (
	"cmp"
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
	Name      string
	namespace string
	replicas  []*kube.LonghornReplica // by node
	// users are the pods for whose sake it is attached to its node. For a ReadWriteMany volume that is its share manager alone.
	users []*kube.Pod
}

// New indexes Longhorn's objects, of which there may be none.
func New(cluster operator.Cluster) *System {
	s := &System{cluster: cluster, byNode: map[string][]*Volume{}, budgets: map[string]*kube.Budget{}}
	for _, b := range cluster.BudgetsOf(kube.Longhorn) {
		node := b.Selector.Required(nodeLabel)
		s.budgets[node] = cmp.Or(s.budgets[node], b)
	}
	if s.Unread() != "" {
		return s
	}
	s.addVolumes()
	for _, v := range s.Volumes {
		slices.SortFunc(v.replicas, func(a, b *kube.LonghornReplica) int { return cmp.Compare(a.Node, b.Node) })
		for _, r := range v.replicas {
			s.addToNode(v, r.Node)
		}
		if v.AttachedTo != "" {
			s.addToNode(v, v.AttachedTo)
		}
	}
	s.findUsers()
	return s
}

func (s *System) addVolumes() {
	objects := s.cluster.Operators
	volumes := make([]Volume, 0, len(objects.LonghornVolumes))
	for key, record := range objects.LonghornVolumes {
		volumes = append(volumes, Volume{LonghornVolume: record, Name: key.Name, namespace: key.Namespace})
	}
	s.Volumes, s.byName = make([]*Volume, len(volumes)), make(map[string]*Volume, len(volumes))
	for i := range volumes {
		s.Volumes[i] = &volumes[i]
	}
	slices.SortFunc(s.Volumes, func(a, b *Volume) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, v := range s.Volumes {
		s.byName[v.Name] = v
	}
	for _, r := range objects.LonghornReplicas {
		if v := s.byName[r.Volume]; v != nil && r.Node != "" {
			v.replicas = append(v.replicas, r)
		}
	}
}

// addToNode lists a volume once, since the calls for one volume follow each other.
func (s *System) addToNode(v *Volume, node string) {
	if volumes := s.byNode[node]; len(volumes) == 0 || volumes[len(volumes)-1] != v {
		s.byNode[node] = append(volumes, v)
	}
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

// Copies returns the working nodes that hold the volume's data, sorted.
func (s *System) Copies(v *Volume) []string {
	var nodes []string
	for _, r := range v.replicas {
		if r.State == kube.ReplicaGood && s.cluster.Up(r.Node) {
			nodes = append(slices.Grow(nodes, len(v.replicas)-len(nodes)), r.Node)
		}
	}
	return slices.Compact(nodes)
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

package storage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/operator/cnpg"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
	"github.com/pvestack/pvestack_exporter/internal/operator/rook"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// Volumes is the volumes of one Kubernetes cluster, and the operators that run in it.
type Volumes struct {
	Longhorn      *longhorn.System
	Rook          []*rook.Ceph
	CloudNativePG *cnpg.System

	index       *Index
	placed      *placement.Cluster
	cluster     operator.Cluster
	byClaim     map[kube.Key]*kube.Volume
	groups      []*group
	services    map[*Server]*service
	lacksVolume bool // a pod runs with a claim whose volume is not known

	leftBehind    map[*kube.Pod]string
	longhornNodes map[string]bool // those with an instance manager
}

// Volume is a claim's volume, or one that the pods of a workload declare inline.
type Volume struct {
	Namespace string
	Claim     string      // empty if it is inline
	Users     []*kube.Pod // those that have a node; empty if it is not in use
}

// group is the volumes that have the same backing.
type group struct {
	kube.Backing
	servers []*Server
	volumes []*Volume
}

func (g *group) inUse() bool {
	return slices.ContainsFunc(g.volumes, func(v *Volume) bool { return len(v.Users) > 0 })
}

func (x *Index) newVolumes(placed *placement.Cluster) *Volumes {
	up := make(map[string]bool, len(placed.Nodes))
	for i := range placed.Nodes {
		up[placed.Nodes[i].Name] = placed.Nodes[i].Up()
	}
	cluster := operator.Cluster{Snapshot: placed.Source.Records(), Up: func(node string) bool { return up[node] }}
	v := &Volumes{
		Longhorn: longhorn.New(cluster), Rook: rook.Find(cluster), CloudNativePG: cnpg.New(cluster),
		index: x, placed: placed, cluster: cluster, byClaim: volumesByClaim(&placed.Source.Scheduling),
		services: map[*Server]*service{}, leftBehind: map[*kube.Pod]string{}, longhornNodes: map[string]bool{},
	}
	var users []*kube.Pod
	for pod := range cluster.Pods {
		if longhorn.IsInstanceManager(pod) {
			v.longhornNodes[pod.Node] = true
		}
		if usesData(pod) {
			users = append(users, pod)
		}
	}
	slices.SortFunc(users, func(a, b *kube.Pod) int { return a.Key().Compare(b.Key()) })
	groups := map[string]*group{}
	add := func(backing kube.Backing, volume *Volume) {
		if backing.Kind == kube.NodeDisk || backing.Kind == kube.HostPath {
			return
		}
		key := backingKey(backing)
		if groups[key] == nil {
			groups[key] = &group{Backing: backing, servers: x.serversAt(backing.Servers)}
			v.groups = append(v.groups, groups[key])
		}
		groups[key].volumes = append(groups[key].volumes, volume)
	}
	claims := make(map[kube.Key]*Volume, len(v.byClaim))
	for _, key := range slices.SortedFunc(maps.Keys(v.byClaim), kube.Key.Compare) {
		claims[key] = &Volume{Namespace: key.Namespace, Claim: key.Name}
		add(v.byClaim[key].Backing, claims[key])
	}
	type inlineKey struct {
		owner   kube.Key
		backing string
	}
	inline := map[inlineKey]*Volume{}
	for _, pod := range users {
		if path := v.hostPathOf(pod); path != "" && pod.IsReplica() {
			v.leftBehind[pod] = path
		}
		for _, name := range pod.Volumes.Claims {
			if volume := claims[kube.Key{Namespace: pod.Namespace, Name: name}]; volume != nil {
				volume.Users = append(volume.Users, pod)
			} else {
				v.lacksVolume = true
			}
		}
		for _, backing := range pod.Volumes.Inline {
			key := inlineKey{pod.Key(), backingKey(backing)}
			if pod.IsReplica() {
				key.owner.Name = pod.Workload.Value().Name
			}
			if inline[key] == nil {
				inline[key] = &Volume{Namespace: pod.Namespace}
				add(backing, inline[key])
			}
			inline[key].Users = append(inline[key].Users, pod)
		}
	}
	v.findServices()
	return v
}

// volumesByClaim goes by the volumes, and by the claims for a volume that does not name its own.
func volumesByClaim(s *kube.Scheduling) map[kube.Key]*kube.Volume {
	byClaim := make(map[kube.Key]*kube.Volume, len(s.Volumes))
	for _, volume := range s.Volumes {
		if volume.Claim.Name != "" {
			byClaim[volume.Claim] = volume
		}
	}
	for key, claim := range s.Claims {
		if volume := s.Volumes[kube.Key{Name: claim.Volume}]; volume != nil {
			byClaim[key] = volume
		}
	}
	return byClaim
}

func backingKey(b kube.Backing) string {
	if b.Kind == kube.LonghornReplicas {
		return b.Name
	}
	return fmt.Sprint(b.Kind, b.Name, b.Servers, b.Ceph)
}

// usesData reports whether a pod has a node and uses a volume that holds data.
func usesData(pod *kube.Pod) bool {
	return pod.Volumes != nil && len(pod.Volumes.Claims)+len(pod.Volumes.Inline) > 0 && pod.Node != "" && !pod.Terminating
}

// LeftBehind returns the folder of a replica's data that stays on its node when the replica moves, or "".
func (v *Volumes) LeftBehind(pod *kube.Pod) string { return v.leftBehind[pod] }

func (v *Volumes) hostPathOf(pod *kube.Pod) string {
	for _, backing := range pod.Volumes.Inline {
		if backing.Kind == kube.HostPath {
			return backing.Name
		}
	}
	for _, name := range pod.Volumes.Claims {
		volume := v.byClaim[kube.Key{Namespace: pod.Namespace, Name: name}]
		if volume != nil && volume.Backing.Kind == kube.HostPath && volume.NodeAffinity == nil {
			return volume.Backing.Name
		}
	}
	return ""
}

// staysAttached reports whether a pod has a disk that stays attached to its node when that dies, so that no replacement can start.
func (v *Volumes) staysAttached(pod *kube.Pod) bool {
	return slices.ContainsFunc(pod.Claims(), func(name string) bool {
		volume := v.byClaim[kube.Key{Namespace: pod.Namespace, Name: name}]
		return volume != nil && volume.OneNode && volume.Backing.Kind != kube.Server
	})
}

// Holds returns why an operator would not let a drain end.
func (v *Volumes) Holds(d operator.Drain) []operator.Hold {
	holds := v.Longhorn.Holds(d)
	for _, c := range v.Rook {
		holds = append(holds, c.Holds(d)...)
	}
	return append(holds, v.CloudNativePG.Holds(d)...)
}

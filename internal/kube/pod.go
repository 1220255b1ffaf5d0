package kube

import (
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Pod is what is kept of a pod that holds resources or waits for a node.
type Pod struct {
	Namespace, Name  string
	Node             string // empty until it is scheduled
	Requests, Limits Resources
	Workload         unique.Handle[Workload] // the zero handle if it is no replica of one

	Pinned      bool // a DaemonSet or static pod, which never moves
	Terminating bool
	// Whether some container can use any amount.
	NoCPULimit, NoMemoryLimit bool

	slot int32 // its index in the store's list for its node
}

// Workload is a Deployment, a StatefulSet or a GameServerSet.
type Workload struct{ Namespace, Kind, Name string }

// IsReplica reports whether the pod serves a workload.
func (p *Pod) IsReplica() bool { return p.Workload != unique.Handle[Workload]{} && !p.Terminating }

// newPod returns nil for a pod that has ended.
func newPod(pod *corev1.Pod) *Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	// These are the scheduler's options.
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	p := &Pod{
		Namespace: shared(pod.Namespace), Name: pod.Name, Node: shared(pod.Spec.NodeName),
		Requests:      newResources(resourcehelper.PodRequests(pod, options)),
		Limits:        newResources(resourcehelper.PodLimits(pod, options)),
		Terminating:   pod.DeletionTimestamp != nil,
		NoCPULimit:    lacksLimit(pod, corev1.ResourceCPU),
		NoMemoryLimit: lacksLimit(pod, corev1.ResourceMemory),
	}
	var owner metav1.OwnerReference
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		owner = *controller
	} else if len(pod.OwnerReferences) > 0 {
		owner = pod.OwnerReferences[0]
	}
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	p.Pinned = mirror || owner.Kind == "DaemonSet" || owner.Kind == "Node"
	if kind, name := workloadOf(pod, owner); kind != "" {
		p.Workload = unique.Make(Workload{Namespace: p.Namespace, Kind: kind, Name: name})
	}
	return p
}

func workloadOf(pod *corev1.Pod, owner metav1.OwnerReference) (kind, name string) {
	// A game server's pod is owned by a Kruise StatefulSet, so the label comes first.
	if set := pod.Labels[setLabel]; set != "" {
		return "GameServerSet", set
	}
	switch owner.Kind {
	case "StatefulSet":
		return owner.Kind, owner.Name
	case "ReplicaSet":
		// A Deployment names its ReplicaSets after itself and the template's hash.
		if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"]); ok {
			return "Deployment", name
		}
	}
	return "", ""
}

// lacksLimit looks at the containers that run for the pod's whole life.
func lacksLimit(pod *corev1.Pod, name corev1.ResourceName) bool {
	lacks := func(r *corev1.ResourceRequirements) bool {
		limit := r.Limits[name]
		return limit.IsZero()
	}
	if pod.Spec.Resources != nil && !lacks(pod.Spec.Resources) {
		return false
	}
	for i := range pod.Spec.Containers {
		if lacks(&pod.Spec.Containers[i].Resources) {
			return true
		}
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways && lacks(&c.Resources) {
			return true
		}
	}
	return false
}

// Allocation sums up the pods of one node, or those of none.
type Allocation struct {
	Pods                      []*Pod // in no order
	Requests, Limits          Resources
	Movable                   Resources // the requests of the pods that are not pinned, and their number
	NoCPULimit, NoMemoryLimit int
}

// NewAllocation sums up pods.
func NewAllocation(pods []*Pod) *Allocation {
	a := &Allocation{Pods: slices.Clone(pods), Requests: Nothing()}
	for _, p := range pods {
		a.Requests, a.Limits = a.Requests.Add(p.Requests), a.Limits.Add(p.Limits)
		if !p.Pinned {
			a.Movable = a.Movable.Add(p.Requests).Plus(Amount{Name: Pods, Value: 1})
		}
		if p.NoCPULimit {
			a.NoCPULimit++
		}
		if p.NoMemoryLimit {
			a.NoMemoryLimit++
		}
	}
	return a
}

// podIndex groups pods by node, so that a snapshot sums up again only the nodes
// whose pods have changed.
type podIndex map[string]*podGroup

type podGroup struct {
	pods []*Pod
	sum  *Allocation // nil after a change
}

func (index podIndex) change(before, after *Pod, _ bool) {
	if before != nil {
		g := index[before.Node]
		last := len(g.pods) - 1
		g.pods[last].slot = before.slot
		g.pods[before.slot], g.pods[last] = g.pods[last], nil
		if g.pods, g.sum = g.pods[:last], nil; last == 0 {
			delete(index, before.Node)
		}
	}
	if after != nil {
		g := index[after.Node]
		if g == nil {
			g = &podGroup{}
			index[after.Node] = g
		}
		after.slot = int32(len(g.pods))
		g.pods, g.sum = append(g.pods, after), nil
	}
}

func (index podIndex) allocation(node string) *Allocation {
	g := index[node]
	if g == nil {
		return NewAllocation(nil)
	}
	if g.sum == nil {
		g.sum = NewAllocation(g.pods)
	}
	return g.sum
}

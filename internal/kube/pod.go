package kube

import (
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Pod is what is kept of a pod that holds resources or waits for a node.
type Pod struct {
	Namespace, Name string
	Node            string                  // empty until it is scheduled
	Workload        unique.Handle[Workload] // the zero handle if it is no replica of one

	Pinned      bool // a DaemonSet or static pod, which never moves
	Terminating bool
	*Demand

	slot int32 // its index in the store's list for its node
}

// Demand is what a pod asks for. Replicas share one.
type Demand struct {
	Requests, Limits Resources
	// Whether some container can use any amount.
	NoCPULimit, NoMemoryLimit bool
}

func newDemand(pod *corev1.Pod) *Demand {
	// These are the scheduler's options.
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	return &Demand{
		Requests:      newResources(resourcehelper.PodRequests(pod, options)),
		Limits:        newResources(resourcehelper.PodLimits(pod, options)),
		NoCPULimit:    lacksLimit(pod, corev1.ResourceCPU),
		NoMemoryLimit: lacksLimit(pod, corev1.ResourceMemory),
	}
}

// Workload is a Deployment, a StatefulSet or a GameServerSet.
type Workload struct{ Namespace, Kind, Name string }

// IsReplica reports whether the pod serves a workload.
func (p *Pod) IsReplica() bool { return p.Workload != unique.Handle[Workload]{} && !p.Terminating }

// newPod returns nil for a pod that has ended.
func newPod(pod *corev1.Pod, demand *Demand) *Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	p := &Pod{
		Namespace: shared(pod.Namespace), Name: pod.Name, Node: shared(pod.Spec.NodeName),
		Terminating: pod.DeletionTimestamp != nil, Demand: demand,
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

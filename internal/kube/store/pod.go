package store

import (
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

func newDemand(pod *corev1.Pod) *kube.Demand {
	// These are the scheduler's options.
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	return &kube.Demand{
		Requests:      newResources(resourcehelper.PodRequests(pod, options)),
		Limits:        newResources(resourcehelper.PodLimits(pod, options)),
		NoCPULimit:    lacksLimit(pod, corev1.ResourceCPU),
		NoMemoryLimit: lacksLimit(pod, corev1.ResourceMemory),
	}
}

// newPod returns nil for a pod that has ended.
func newPod(pod *corev1.Pod, demand *kube.Demand) *kube.Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	p := &kube.Pod{
		Namespace: label.Shared(pod.Namespace), Name: pod.Name, Node: label.Shared(pod.Spec.NodeName),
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
	p.GameServer = pod.Labels[kruise.SetLabel] != ""
	if kind, name := workloadOf(pod, owner); kind != "" {
		p.Workload = unique.Make(kube.Workload{Namespace: p.Namespace, Kind: kind, Name: name})
	}
	return p
}

func workloadOf(pod *corev1.Pod, owner metav1.OwnerReference) (kind, name string) {
	// A game server's pod is owned by a Kruise StatefulSet, so the label comes first.
	if set := pod.Labels[kruise.SetLabel]; set != "" {
		return kruise.SetKind, set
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

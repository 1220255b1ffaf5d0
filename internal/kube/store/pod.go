package store

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
)

// podState is what a pod has in common with its replicas in the same state.
type podState struct {
	demand *kube.Demand
	ready  bool
}

func newPodState(pod *corev1.Pod) podState {
	// These are the scheduler's options.
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	demand := &kube.Demand{
		Requests:      newResources(resourcehelper.PodRequests(pod, options)),
		Limits:        newResources(resourcehelper.PodLimits(pod, options)),
		SpecRequests:  newResources(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})),
		NoCPULimit:    lacksLimit(pod, corev1.ResourceCPU),
		NoMemoryLimit: lacksLimit(pod, corev1.ResourceMemory),
	}
	if slices.Equal(demand.SpecRequests, demand.Requests) {
		demand.SpecRequests = demand.Requests
	}
	return podState{demand, slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})}
}

// newPod returns nil for a pod that has ended.
func newPod(pod *corev1.Pod, state podState) *kube.Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	p := &kube.Pod{
		Namespace: label.Shared(pod.Namespace), Name: pod.Name, Node: label.Shared(pod.Spec.NodeName), Demand: state.demand,
		Ready: state.ready, Starting: pod.Status.Phase == corev1.PodPending, Terminating: pod.DeletionTimestamp != nil,
		Game: gameOf(pod.Labels),
	}
	p.GraceSeconds = graceSeconds(pod)
	p.HasFinalizers = len(pod.Finalizers) > 0
	if p.Terminating {
		p.DeletionDeadline = new(pod.DeletionTimestamp.Time)
	}
	owner := ownerOf(pod)
	p.Controller = controllerOf(pod, owner)
	p.SkippedByDrain = skippedByDrain(pod, owner)
	if longhorn.IsNodeDaemon(pod.Labels) && p.Controller == kube.OtherController {
		p.Controller = kube.FixedNode
	}
	noWorkload := p.Controller == kube.DaemonSet || p.Controller == kube.Job || isNodeDaemon(pod.Labels)
	if kind, name := workloadOf(pod, owner); kind != "" && !noWorkload {
		p.Workload = unique.Make(kube.Workload{Namespace: p.Namespace, Kind: kind, Name: name})
	}
	return p
}

func graceSeconds(pod *corev1.Pod) int32 {
	if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		return int32(min(max(*seconds, 0), math.MaxInt32))
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}

// skippedByDrain follows kubectl's filters, which evict the pods of any other kind of DaemonSet, such as OpenKruise's.
func skippedByDrain(pod *corev1.Pod, owner metav1.OwnerReference) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror || owner.Kind == "DaemonSet" && cmp.Or(owner.APIVersion, "apps/v1") == "apps/v1"
}

// ownerOf returns the pod's controller. Any other owner only takes the pod along when it
// is deleted, unless it is of a kind that always controls, in a dump that leaves that out.
func ownerOf(pod *corev1.Pod) metav1.OwnerReference {
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		return *controller
	}
	if len(pod.OwnerReferences) > 0 && controllerOf(pod, pod.OwnerReferences[0]) != kube.OtherController {
		return pod.OwnerReferences[0]
	}
	return metav1.OwnerReference{}
}

func controllerOf(pod *corev1.Pod, owner metav1.OwnerReference) kube.Controller {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return kube.DaemonSet
	}
	switch owner.Kind {
	case "":
		return kube.NoController
	case "DaemonSet", "Node":
		return kube.DaemonSet
	case "ReplicaSet", "ReplicationController", "CloneSet":
		return kube.ReplicaSet
	case "StatefulSet", "StrimziPodSet":
		return kube.StatefulSet
	case "Job":
		return kube.Job
	}
	if strings.HasPrefix(owner.APIVersion, "postgresql.cnpg.io/") {
		return kube.StatefulSet
	}
	return kube.OtherController
}

func workloadOf(pod *corev1.Pod, owner metav1.OwnerReference) (kind, name string) {
	// A game server's pod is owned by a Kruise StatefulSet, so the label comes first.
	if set := pod.Labels[kruise.SetLabel]; set != "" {
		return kruise.SetKind, set
	}
	// An Agones pod does not name its fleet, and matters only while its server is occupied.
	if gameOf(pod.Labels) == game.Agones {
		return "", ""
	}
	if owner.Kind != "ReplicaSet" {
		return owner.Kind, owner.Name
	}
	// These name their ReplicaSets after themselves and the template's hash.
	for _, parent := range []struct{ kind, hashLabel string }{{"Deployment", "pod-template-hash"}, {"Rollout", "rollouts-pod-template-hash"}} {
		if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[parent.hashLabel]); ok {
			return parent.kind, name
		}
	}
	return owner.Kind, owner.Name
}

// isSidecar reports whether an init container runs for the pod's whole life.
func isSidecar(c *corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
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
		if isSidecar(c) && lacks(&c.Resources) {
			return true
		}
	}
	return false
}

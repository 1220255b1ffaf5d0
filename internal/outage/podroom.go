package outage

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// podRoomAssessor says whether the pods find other nodes.
func podRoomAssessor() assessor {
	volumes := string(pods.GapVolumes)
	// A kind that is not read at all matters only where the simulation missed it. One that is read may lack an object.
	usesClaims := func(isRead func(kube.Scheduling) bool) func(*KubeOutcome) bool {
		return func(k *KubeOutcome) bool {
			hasClaims := k.hasPod(func(p *kube.Pod) bool { return len(p.Claims()) > 0 && !p.Pinned() })
			return hasClaims && (isRead(k.Cluster.Source.Scheduling) || k.leavesOpen(pods.GapVolumes))
		}
	}
	return assessor{
		needs: []need{
			needPods(),
			{part: kube.PartClaims, gap: volumes, inKubernetes: usesClaims(func(s kube.Scheduling) bool { return s.Claims != nil })},
			{part: kube.PartVolumes, gap: volumes, inKubernetes: usesClaims(func(s kube.Scheduling) bool { return s.Volumes != nil })},
			{part: kube.PartCSINodes, gap: volumes, inKubernetes: usesClaims(func(s kube.Scheduling) bool { return s.CSINodes != nil })},
			{
				part: kube.PartNamespaces, gap: string(pods.GapNamespaces),
				inKubernetes: func(k *KubeOutcome) bool { return k.leavesOpen(pods.GapNamespaces) },
			},
		},
		kubernetes: assessPodRoom,
	}
}

// leavesGap passes over the pod of a Job, which is no workload.
func leavesGap(r pods.Result) bool { return r.Gap != "" && r.Pod.Controller != kube.Job }

func (k *KubeOutcome) leavesOpen(what pods.Gap) bool {
	fates := k.Lost
	if fates == nil {
		fates = k.Drained
	}
	return slices.ContainsFunc(fates, func(r pods.Result) bool { return r.Gap == what && leavesGap(r) })
}

func assessPodRoom(a *assessment, k *KubeOutcome) {
	if !k.PodsKnown {
		return
	}
	fates := k.Lost
	if a.Mode == Maintenance {
		fates = k.Evicted()
		a.addStuckPods(k)
	}
	var roomless []pods.Result
	var gaps []pods.Gap
	for _, r := range fates {
		if leavesGap(r) && !slices.Contains(gaps, r.Gap) {
			gaps = append(gaps, r.Gap)
			a.notChecked(string(r.Gap))
		}
		if r.Fate == pods.Gone {
			a.add(BarePodStops{Kube: k, Pod: r.Pod})
		}
		if r.Reason == pods.Resources {
			roomless = append(roomless, r)
		}
	}
	if len(roomless) > 0 {
		a.add(NoRoomForPods{Kube: k, Pods: roomless})
	}
	if waiting := WaitingPods(k.Cluster.Source); len(waiting) > 0 {
		a.add(PodsWaiting{Kube: k, Pods: waiting})
	}
	a.addPinnedVolumes(k)
}

// WaitingPods returns the pods that need a node and have none, by name.
func WaitingPods(source *kube.Snapshot) []*kube.Pod {
	waiting := slices.DeleteFunc(slices.Clone(source.Unscheduled.Pods), func(p *kube.Pod) bool { return p.Terminating || p.Pinned() })
	slices.SortFunc(waiting, func(a, b *kube.Pod) int { return a.Key().Compare(b.Key()) })
	return waiting
}

// addPinnedVolumes adds a cause for each workload with pods that their volumes keep from moving.
func (a *assessment) addPinnedVolumes(k *KubeOutcome) {
	pinned := func(r pods.Result) (kube.Workload, bool) {
		// An only pod has a cause of its own.
		isOnlyPod := func(w Workload) bool { return w.Pods == 1 && w.Workload == Owner(r.Pod) }
		if !r.Pinned || slices.ContainsFunc(k.Workloads, isOnlyPod) {
			return kube.Workload{}, false
		}
		return Owner(r.Pod), true
	}
	for _, held := range groupPods(k.Drained, pinned) {
		a.add(VolumePinned{Kube: k, Pods: held})
	}
}

// StuckAfter is how long past its deadline a pod that is still terminating counts as stuck.
const StuckAfter = 5 * time.Minute

// IsStuck reports whether a pod is still terminating long after it should have ended.
func IsStuck(pod *kube.Pod, now time.Time) bool {
	return pod.DeletionDeadline != nil && now.Sub(*pod.DeletionDeadline) > StuckAfter
}

// addStuckPods finds the pods that a drain would wait for in vain.
func (a *assessment) addStuckPods(k *KubeOutcome) {
	var stuck []*kube.Pod
	for _, n := range k.Nodes {
		for _, pod := range n.Allocation.Pods {
			if n.Up() && IsStuck(pod, a.snapshot.Time) {
				stuck = append(stuck, pod)
			}
		}
	}
	slices.SortFunc(stuck, func(a, b *kube.Pod) int { return a.Key().Compare(b.Key()) })
	for _, pod := range stuck {
		a.add(PodStuckTerminating{Kube: k, Pod: pod})
	}
}

// BarePodStops is a pod with no controller, which ends for good.
type BarePodStops struct {
	cost
	Kube *KubeOutcome
	Pod  *kube.Pod
}

// Key implements Cause.
func (c BarePodStops) Key() Key { return Key{"loss_bare_pod", c.Kube.podSubject(c.Pod)} }

// NoRoomForPods are the pods that would be left without a node, for lack of resources.
type NoRoomForPods struct {
	cost
	Kube *KubeOutcome
	Pods []pods.Result
}

// Key implements Cause.
func (c NoRoomForPods) Key() Key { return Key{"loss_pod_room", c.Kube.Subject()} }

// PodStuckTerminating is a pod that should have ended long ago, and that a drain must not wait for.
type PodStuckTerminating struct {
	cost
	Kube *KubeOutcome
	Pod  *kube.Pod
}

// Key implements Cause.
func (c PodStuckTerminating) Key() Key { return Key{"plan_pod_stuck", c.Kube.podSubject(c.Pod)} }

// PodsWaiting are the pods that wait for a node already.
type PodsWaiting struct {
	note
	Kube *KubeOutcome
	Pods []*kube.Pod
}

// Key implements Cause.
func (c PodsWaiting) Key() Key { return Key{"pods_waiting", c.Kube.clusterSubject()} }

// VolumePinned are the pods of one workload that their volumes keep from moving.
type VolumePinned struct {
	note
	Kube *KubeOutcome
	Pods []pods.Result
}

// Key implements Cause.
func (c VolumePinned) Key() Key {
	return Key{"volume_pinned", c.Kube.workloadSubject(Owner(c.Pods[0].Pod))}
}

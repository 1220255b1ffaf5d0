package scheduler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// trial is a prediction, and the pods before and after the real thing.
type trial struct {
	*cluster
	predicted     []pods.Result
	before, after []*corev1.Pod
}

// predict cuts one cluster out of the server's snapshot, and simulates what is to happen to it.
func (c *cluster) predict(all *kube.Snapshot) []pods.Result {
	own := kube.Snapshot{Scheduling: all.Scheduling}
	own.Unscheduled = kube.NewAllocation(slices.DeleteFunc(slices.Clone(all.Unscheduled.Pods), func(p *kube.Pod) bool { return !slices.Contains(c.namespaces, p.Namespace) }))
	var going []int
	for i, node := range c.nodes {
		own.Nodes = append(own.Nodes, *all.Node(node.Name))
		if slices.Contains(c.going, node.Name) {
			going = append(going, i)
		}
	}
	return pods.NewCluster(&own, func(node int) bool { return own.Nodes[node].Ready() }).Simulate(c.mode, going)
}

// isPlaced reports whether the pod is on a node that works and stays.
func (c *cluster) isPlaced(pod *corev1.Pod) bool {
	node := pod.Spec.NodeName
	return node != "" && !slices.Contains(c.going, node) && !slices.Contains(c.dead, node)
}

func count(all []*corev1.Pod, counts ...func(*corev1.Pod) bool) (n int) {
	for _, pod := range all {
		if !slices.ContainsFunc(counts, func(accepts func(*corev1.Pod) bool) bool { return !accepts(pod) }) {
			n++
		}
	}
	return n
}

func (w *workload) owns(pod *corev1.Pod) bool { return pod.Labels[appLabel] == w.name }

func (w *workload) results(all []pods.Result) []pods.Result {
	return slices.DeleteFunc(slices.Clone(all), func(r pods.Result) bool { app, _ := r.Pod.Labels.Get(appLabel); return app != w.name })
}

func isOpen(r pods.Result) bool { return r.Fate == pods.MayMove || r.Fate == pods.Unknown }

// isEvicted reports whether the prediction is that a drain takes the pod off its node.
func isEvicted(r pods.Result) bool {
	return !r.Pod.Pinned() && r.Budgets == nil && r.Gap != pods.GapBudgets
}

// wrongPromises returns those that the real cluster did not keep.
func (t *trial) wrongPromises() (wrong []string) {
	onGoing := func(pod *corev1.Pod) bool { return slices.Contains(t.going, pod.Spec.NodeName) }
	if n := count(t.before, onGoing); n != len(t.predicted) {
		wrong = append(wrong, fmt.Sprintf("%d pods have %d fates", n, len(t.predicted)))
	}
	allOpenMoved := true
	for _, w := range t.workloads {
		fates, promised := map[pods.Fate]int{}, w.results(t.predicted)
		for _, r := range promised {
			fates[r.Fate]++
		}
		if len(promised) == 0 {
			continue
		}
		open := fates[pods.MayMove] + fates[pods.Unknown]
		moved := t.moved(w, promised)
		allOpenMoved = allOpenMoved && (open == 0 || moved >= fates[pods.Moves]+open)
		if moved > fates[pods.Moves]+open || max(moved, 0) < fates[pods.Moves] {
			wrong = append(wrong, fmt.Sprintf("%s: %v, and %d moved", w.name, fates, moved))
		}
		kept := count(t.before, w.owns, onGoing, func(pod *corev1.Pod) bool { return slices.ContainsFunc(t.after, sameAs(pod)) })
		mostKept := len(slices.DeleteFunc(slices.Clone(promised), isEvicted))
		if t.mode == pods.Drain && (kept < fates[pods.Refused] || kept > mostKept) {
			wrong = append(wrong, fmt.Sprintf("%s: %v, and %d were not evicted", w.name, fates, kept))
		}
		wrong = append(wrong, t.wrongByName(w, promised)...)
	}
	if allOpenMoved && slices.ContainsFunc(t.predicted, func(r pods.Result) bool { return r.Fate == pods.MayMove && r.Reason != "" }) {
		wrong = append(wrong, "some pod was sure to be left, and none was")
	}
	return wrong
}

// moved returns how many pods a workload has gained on the nodes that stay.
func (t *trial) moved(w *workload, promised []pods.Result) int {
	if w.kind == statefulSet {
		return count(t.after, t.isPlaced, func(pod *corev1.Pod) bool {
			return slices.ContainsFunc(promised, func(r pods.Result) bool { return r.Pod.Name == pod.Name })
		})
	}
	// A replica that was waiting already is no replacement.
	didNotWait := func(pod *corev1.Pod) bool {
		return count(t.before, sameAs(pod), func(before *corev1.Pod) bool { return before.Spec.NodeName == "" }) == 0
	}
	return count(t.after, w.owns, t.isPlaced, didNotWait) - count(t.before, w.owns, t.isPlaced)
}

// wrongByName is for the pods whose replacement has their name.
func (t *trial) wrongByName(w *workload, promised []pods.Result) (wrong []string) {
	for _, r := range promised {
		moved := count(t.after, t.isPlaced, func(pod *corev1.Pod) bool { return pod.Name == r.Pod.Name }) > 0
		if w.kind == statefulSet && !isOpen(r) && moved != (r.Fate == pods.Moves) {
			wrong = append(wrong, fmt.Sprintf("%s: %s, and moved is %t", r.Pod.Name, r.Fate, moved))
		}
	}
	return wrong
}

func (t *trial) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s of %v; dead before: %v\n", [...]string{pods.Loss: "loss", pods.Drain: "drain"}[t.mode], t.going, t.dead)
	for _, r := range t.predicted {
		fmt.Fprintf(&text, "  predicted: %s %s %s %s\n", r.Pod.Name, r.Fate, r.Reason, r.Gap)
	}
	list := func(when string, all []*corev1.Pod) {
		for _, pod := range all {
			fmt.Fprintf(&text, "  %s: %s on %q, terminating: %t\n", when, pod.Name, pod.Spec.NodeName, pod.DeletionTimestamp != nil)
		}
	}
	list("before", t.before)
	list("after", t.after)
	return text.String()
}

// score sums up trials.
type score struct {
	clusters, wrong int
	workloads, open int            // of those with a pod on the nodes that go, but for DaemonSets
	fates           map[string]int // of pods, with the reason if it is a promise
}

func (s *score) add(t *trial) (wrong []string) {
	wrong = t.wrongPromises()
	s.clusters, s.wrong = s.clusters+1, s.wrong+len(wrong)
	for _, w := range t.workloads {
		if results := w.results(t.predicted); len(results) > 0 && w.kind != daemonSet {
			s.workloads++
			if slices.ContainsFunc(results, isOpen) {
				s.open++
			}
		}
	}
	for _, r := range t.predicted {
		if r.Fate == pods.Pending {
			s.fates[fmt.Sprint(r.Fate, "/", r.Reason)]++
		} else {
			s.fates[string(r.Fate)]++
		}
	}
	return wrong
}

func (s *score) String() string {
	return fmt.Sprintf("%d clusters, %d wrong promises, %d of %d workloads open (%.1f%%), pods: %v",
		s.clusters, s.wrong, s.open, s.workloads, 100*float64(s.open)/float64(s.workloads), s.fates)
}

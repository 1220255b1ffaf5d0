package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

var errBudgetBehind = errors.New("a budget is behind")

// run is a cluster on a server.
type run struct {
	*cluster
	state
	unrest      error
	behindSince time.Time // zero unless only a budget is not at rest

	killed   map[string]bool
	cordoned []string
	written  map[types.UID]string // the version of a pod that the test wrote last

	toEvict   []*corev1.Pod
	evicted   []*corev1.Pod
	refusedAt string // the placement at which all of toEvict were refused

	roundBegan string // the placement then
	finished   bool
}

// state is what was last seen of a cluster.
type state struct {
	pods        []*corev1.Pod // by name
	seenNodes   []*corev1.Node
	seenBudgets []*policyv1.PodDisruptionBudget
	boundClaims int
}

func compareNames(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) }

// placement differs whenever a pod has been made, bound or deleted.
func (r *run) placement() string {
	var text strings.Builder
	for _, pod := range r.pods {
		fmt.Fprintln(&text, pod.UID, pod.Spec.NodeName, pod.DeletionTimestamp != nil)
	}
	return text.String()
}

func wasTried(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

// isNominated reports whether the pod is about to get a node by preemption. On a dead node its victims never go.
func (r *run) isNominated(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Status.NominatedNodeName != "" && !r.killed[pod.Status.NominatedNodeName]
}

// whyNotAtRest returns what a controller, the kubelet or the scheduler has yet to do.
func (r *run) whyNotAtRest(scheduling bool) error {
	if len(r.seenNodes) < len(r.nodes) || len(r.seenBudgets) < len(r.budgets) || r.boundClaims < len(r.claims) {
		return errors.New("not all nodes, budgets and bound claims are there")
	}
	return cmp.Or(
		firstError(r.seenNodes, r.checkNode),
		firstError(r.pods, func(pod *corev1.Pod) error { return r.checkPod(pod, scheduling) }),
		firstError(r.workloads, r.checkWorkload),
		firstError(r.seenBudgets, r.checkBudget),
	)
}

func firstError[T any](objects []T, check func(T) error) error {
	for _, object := range objects {
		if err := check(object); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkNode(node *corev1.Node) error {
	has := func(key string, effect corev1.TaintEffect) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect })
	}
	if r.killed[node.Name] && (!has(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule) || !has(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)) ||
		slices.Contains(r.cordoned, node.Name) && !has(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule) {
		return fmt.Errorf("%s is not tainted", node.Name)
	}
	return nil
}

func (r *run) checkPod(pod *corev1.Pod, scheduling bool) error {
	_, neverReady := pod.Annotations[rig.NeverReady]
	terminating, written := pod.DeletionTimestamp != nil, r.written[pod.UID]
	var waits bool
	switch {
	case cmp.Or(cmp.Compare(len(pod.ResourceVersion), len(written)), cmp.Compare(pod.ResourceVersion, written)) < 0:
		waits = true
	case pod.Spec.NodeName == "":
		waits = terminating || scheduling && !wasTried(pod)
	case r.killed[pod.Spec.NodeName]:
		waits = rig.IsReady(pod) || !terminating && pod.Spec.Tolerations[0].TolerationSeconds != nil
	default:
		waits = terminating || pod.Status.Phase != corev1.PodRunning || rig.IsReady(pod) == neverReady || slices.ContainsFunc(r.evicted, sameAs(pod))
	}
	if waits {
		return fmt.Errorf("%s on %q is %s, with %v", pod.Name, pod.Spec.NodeName, pod.Status.Phase, pod.Status.Conditions)
	}
	return nil
}

func sameAs(pod *corev1.Pod) func(*corev1.Pod) bool {
	return func(other *corev1.Pod) bool { return other.UID == pod.UID }
}

func (r *run) checkWorkload(w *workload) error {
	count := 0
	for _, pod := range r.pods {
		if r.workloadOf(pod) != w || w.kind == replicaSet && pod.DeletionTimestamp != nil {
			continue
		}
		if w.ordered && pod.Name == fmt.Sprint(w.name, "-", count) && !rig.IsReady(pod) {
			return nil // it holds up those after it
		}
		if !w.ordered || pod.Name == fmt.Sprint(w.name, "-", count) {
			count++
		}
	}
	if count != w.replicas && w.kind != barePod {
		return fmt.Errorf("%s %s has %d of %d pods", w.kind, w.name, count, w.replicas)
	}
	return nil
}

func (r *run) checkBudget(b *policyv1.PodDisruptionBudget) error {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil {
		return err
	}
	byPods := b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.Int
	healthy, expected, counted := 0, 0, map[*workload]bool{}
	for _, pod := range r.pods {
		if pod.Namespace != b.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if rig.IsReady(pod) && pod.DeletionTimestamp == nil {
			healthy++
		}
		switch w := r.workloadOf(pod); {
		case byPods:
			expected++
		case w.kind == daemonSet:
			return checkSyncFailed(b)
		case w.kind != barePod && !counted[w]:
			expected, counted[w] = expected+w.replicas, true
		}
	}
	if s := b.Status; s.ObservedGeneration != b.Generation || len(s.DisruptedPods) > 0 || int(s.CurrentHealthy) != healthy || int(s.ExpectedPods) != expected {
		return fmt.Errorf("%w: %s should count %d of %d, and has %+v", errBudgetBehind, b.Name, healthy, expected, s)
	}
	return nil
}

// checkSyncFailed is for a budget that needs the scale of an owner that has none. It then allows nothing.
func checkSyncFailed(b *policyv1.PodDisruptionBudget) error {
	if c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition); c == nil || c.Reason != policyv1.SyncFailedReason {
		return fmt.Errorf("%w: %s should have failed, and has %+v", errBudgetBehind, b.Name, b.Status)
	}
	return nil
}

// evict asks for the evictions that are left, as kubectl drain --force does, unless
// nothing has changed since they were refused.
func (s *server) evict(ctx context.Context, r *run) error {
	r.toEvict = slices.DeleteFunc(r.toEvict, func(pod *corev1.Pod) bool { return !slices.ContainsFunc(r.pods, sameAs(pod)) })
	if len(r.toEvict) == 0 || r.refusedAt == r.placement() {
		return nil
	}
	for _, pod := range r.toEvict {
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
		err := s.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			MaxRetries(0).Body(eviction).Do(ctx).Error()
		switch {
		case apierrors.IsTooManyRequests(err), err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget"):
			continue
		case apierrors.IsNotFound(err), apierrors.IsConflict(err):
			r.unrest = err
			return nil
		case err != nil:
			return err
		}
		r.evicted, r.unrest = append(r.evicted, pod), fmt.Errorf("%s has just been evicted", pod.Name)
		if r.oneByOne {
			break
		}
	}
	if r.unrest == nil {
		r.refusedAt = r.placement()
	}
	return nil
}

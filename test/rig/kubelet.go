package rig

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// NeverReady is the annotation of a pod that runs and fails its readiness probe.
const NeverReady = "test.invalid/never-ready"

// Kubelet stands in for the kubelet of every node. A pod that is bound runs and
// is Ready at once, and one that is deleted ends at once. It admits every pod.
type Kubelet struct {
	k     *Kubernetes
	pods  cache.Store
	queue workqueue.TypedRateLimitingInterface[string]
	dead  sync.Map // by the node's name
}

// StartKubelet starts a Kubelet that ends with the test.
func (k *Kubernetes) StartKubelet(t testing.TB) *Kubelet {
	t.Helper()
	l := &Kubelet{k: k, queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second))}
	enqueue := func(pod any) { l.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	pods, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }},
	})
	l.pods = pods

	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(t.Context()) })
	for range 4 {
		running.Go(func() { l.work(t.Context()) })
	}
	t.Cleanup(func() {
		l.queue.ShutDown()
		running.Wait()
	})
	return l
}

// Pods returns every pod as the Kubelet last saw it, bound or not. They must not be changed.
func (l *Kubelet) Pods() (pods []*corev1.Pod) {
	for _, pod := range l.pods.List() {
		pods = append(pods, pod.(*corev1.Pod))
	}
	return pods
}

// Kill stops serving a node. It marks the node and its pods as the node controller
// would after its grace period. Taints and evictions are left to that controller.
func (l *Kubelet) Kill(t testing.TB, node string) {
	t.Helper()
	l.dead.Store(node, true)
	l.setReady(t, node, corev1.ConditionUnknown)
}

// Revive serves a node again.
func (l *Kubelet) Revive(t testing.TB, node string) {
	t.Helper()
	l.dead.Delete(node)
	l.setReady(t, node, corev1.ConditionTrue)
}

func (l *Kubelet) setReady(t testing.TB, node string, status corev1.ConditionStatus) {
	t.Helper()
	_, err := l.k.CoreV1().Nodes().PatchStatus(t.Context(), node, fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, status))
	Must(t, err)
	for _, pod := range l.Pods() {
		if pod.Spec.NodeName == node {
			l.queue.Add(cache.MetaObjectToName(pod).String())
		}
	}
}

func (l *Kubelet) work(ctx context.Context) {
	for {
		key, ended := l.queue.Get()
		if ended {
			return
		}
		pod, exists, _ := l.pods.GetByKey(key) // this store never fails
		if exists {
			if err := l.sync(ctx, pod.(*corev1.Pod)); err != nil && !apierrors.IsNotFound(err) {
				l.queue.AddRateLimited(key)
			}
		}
		l.queue.Done(key)
	}
}

func (l *Kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	_, dead := l.dead.Load(pod.Spec.NodeName)
	_, neverReady := pod.Annotations[NeverReady]
	switch {
	case pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return nil
	case dead:
		return l.report(ctx, pod, pod.Status.Phase, false)
	case pod.DeletionTimestamp != nil:
		return l.remove(ctx, pod)
	}
	return l.report(ctx, pod, corev1.PodRunning, !neverReady)
}

func (l *Kubelet) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready bool) error {
	if pod.Status.Phase == phase && IsReady(pod) == ready {
		return nil
	}
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	pod = pod.DeepCopy()
	pod.Status.Phase = phase
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	pod.Status.Conditions = append(pod.Status.Conditions, condition)
	_, err := l.k.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// remove lets a budget notice the eviction first, as a real shutdown would. Or it
// would take a new pod of the same name for the evicted one, for two minutes.
func (l *Kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	if pod.GenerateName == "" || pod.Spec.Hostname == pod.Name {
		budgets, err := l.k.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(budgets.Items, func(b policyv1.PodDisruptionBudget) bool { _, ok := b.Status.DisruptedPods[pod.Name]; return ok }) {
			return fmt.Errorf("a budget still waits for %s", pod.Name)
		}
	}
	return l.k.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: new(pod.UID)},
	})
}

// IsReady reports whether the pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

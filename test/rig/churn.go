package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// The pods that come and go have a namespace of their own, so that the others stay as they are.
const churnNamespace = "churn"

const (
	livesAtOnce  = 40
	stepsPerLife = 10
)

// Churn takes pods through their lives, with the writes that a controller, the scheduler, the network plugin and the kubelet make.
type Churn struct {
	pods   typedcorev1.PodInterface
	newPod func(number int) *corev1.Pod
	lives  [livesAtOnce]podLife
	steps  int
}

// podLife is one pod after another.
type podLife struct {
	mu     sync.Mutex
	number int // of the pod
	step   int // the next one
}

// NewChurn starts some pods, and leaves them at different steps of their lives. NewPod returns a running pod for any number.
func (k *Kubernetes) NewChurn(t testing.TB, newPod func(number int) *corev1.Pod) *Churn {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: churnNamespace}}
	if _, err := k.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		Must(t, err)
	}
	c := &Churn{pods: k.CoreV1().Pods(churnNamespace), newPod: newPod}
	Must(t, c.pods.DeleteCollection(t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	for i := range c.lives {
		c.lives[i].number = i
		for range i % stepsPerLife {
			Must(t, c.advance(t.Context(), &c.lives[i]))
		}
	}
	return c
}

// Start makes count changes at once, and again after each period. Stop returns how many it has made.
func (c *Churn) Start(t testing.TB, count int, period time.Duration) (stop func() int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	began, first := time.Now(), c.steps
	var calls sync.WaitGroup
	calls.Go(func() {
		for ; ; c.steps++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Until(began.Add(time.Duration((c.steps-first)/count) * period))):
			}
			life := &c.lives[c.steps%livesAtOnce]
			calls.Go(func() {
				if err := c.advance(t.Context(), life); err != nil && t.Context().Err() == nil {
					t.Error(err)
				}
			})
		}
	})
	t.Cleanup(calls.Wait)
	return func() int {
		cancel()
		calls.Wait()
		return c.steps - first
	}
}

// advance makes one write, which gives a watch one event, or two for the final deletion.
func (c *Churn) advance(ctx context.Context, life *podLife) error {
	life.mu.Lock()
	defer life.mu.Unlock()
	pod := c.newPod(life.number)
	pod.Namespace, pod.UID, pod.ResourceVersion = churnNamespace, "", ""
	pod.Spec.TerminationGracePeriodSeconds = new(int64(30))
	node := pod.Spec.NodeName
	report := func(phase corev1.PodPhase, ready bool, state corev1.ContainerState) error {
		return c.reportStatus(ctx, pod, phase, ready, state)
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}

	var err error
	switch life.step {
	case 0:
		pod.Spec.NodeName = ""
		_, err = c.pods.Create(ctx, pod, metav1.CreateOptions{FieldManager: "kube-controller-manager"})
	case 1:
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
		err = c.pods.Bind(ctx, binding, metav1.CreateOptions{})
	case 2:
		err = report(corev1.PodPending, false, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}})
	case 3:
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"cni.projectcalico.org/podIP":"%s/32"}}}`, pod.Status.PodIP)
		_, err = c.pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "calico"})
	case 4, 7:
		err = report(corev1.PodRunning, false, running)
	case 5:
		err = report(corev1.PodRunning, true, running)
	case 6:
		err = c.pods.Delete(ctx, pod.Name, metav1.DeleteOptions{})
	case 8:
		patch := []byte(`{"metadata":{"annotations":{"cni.projectcalico.org/podIP":""}}}`)
		_, err = c.pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "calico"})
	case 9:
		err = c.pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		life.number += livesAtOnce
	}
	life.step = (life.step + 1) % stepsPerLife
	return err
}

// reportStatus patches a pod's status, as a kubelet does.
func (c *Churn) reportStatus(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready bool, state corev1.ContainerState) error {
	status := &pod.Status
	status.Phase = phase
	for i := range status.ContainerStatuses {
		status.ContainerStatuses[i].Ready, status.ContainerStatuses[i].State = ready, state
	}
	for i := range status.Conditions {
		if condition := &status.Conditions[i]; condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			condition.Status = map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
			condition.LastTransitionTime = metav1.Now()
		}
	}
	patch, err := json.Marshal(map[string]*corev1.PodStatus{"status": status})
	if err == nil {
		_, err = c.pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubelet"}, "status")
	}
	return err
}

package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// The priority classes.
const (
	lowPriority     = "low"
	highPriority    = "high"
	patientPriority = "patient" // high, and never preempts
	topPriority     = "top"
)

// limit is for a wait that should end in seconds, on a machine that is busy with other work.
const limit = 10 * time.Minute

// server is one control plane, and the clusters that share it. They take each step together.
type server struct {
	*rig.Kubernetes
	t         *testing.T
	kubelet   *rig.Kubelet
	scheduler *rig.Process
	runs      []*run

	nodes, budgets, claims cache.Store
}

func startServer(t *testing.T, clusters []*cluster) *server {
	t.Helper()
	// These save work that bears on no pod.
	t.Setenv("GOGC", "400")
	s := &server{t: t, Kubernetes: rig.StartKubernetes(t, "runtime-config=/v1/events=false,events.k8s.io/v1=false", "enable-priority-and-fairness=false")}
	for _, c := range clusters {
		s.runs = append(s.runs, &run{cluster: c, killed: map[string]bool{}, written: map[types.UID]string{}})
	}
	s.nodes = s.follow(s.CoreV1().RESTClient(), "nodes", &corev1.Node{})
	s.claims = s.follow(s.CoreV1().RESTClient(), "persistentvolumeclaims", &corev1.PersistentVolumeClaim{})
	s.budgets = s.follow(s.PolicyV1().RESTClient(), "poddisruptionbudgets", &policyv1.PodDisruptionBudget{})
	s.kubelet = s.StartKubelet(t)

	for name, value := range map[string]int32{lowPriority: -10, highPriority: 10, patientPriority: 20, topPriority: 30} {
		class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value}
		if name == patientPriority {
			class.PreemptionPolicy = new(corev1.PreemptNever)
		}
		rig.Must(t, create(t.Context(), s.SchedulingV1().PriorityClasses(), class))
	}
	s.each(s.create)
	s.StartControllerManager(t)
	return s
}

func (s *server) follow(client cache.Getter, resource string, kind runtime.Object) cache.Store {
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind, Handler: cache.ResourceEventHandlerFuncs{},
	})
	go informer.RunWithContext(s.t.Context())
	return store
}

// each does something to every cluster, a few at a time.
func (s *server) each(do func(context.Context, *run) error) {
	s.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for _, r := range s.runs {
		group.Go(func() error { return do(s.t.Context(), r) })
	}
	rig.Must(s.t, group.Wait())
}

type creator[T any] interface {
	Create(context.Context, *T, metav1.CreateOptions) (*T, error)
}

func create[T any](ctx context.Context, client creator[T], objects ...*T) error {
	for _, object := range objects {
		if _, err := client.Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) create(ctx context.Context, r *run) error {
	errs := []error{
		create(ctx, s.CoreV1().Nodes(), r.nodes...), create(ctx, s.StorageV1().CSINodes(), r.csiNodes...), create(ctx, s.CoreV1().PersistentVolumes(), r.volumes...),
	}
	for _, name := range r.namespaces {
		errs = append(errs, create(ctx, s.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterLabel: r.name}}}))
	}
	for _, claim := range r.claims {
		errs = append(errs, create(ctx, s.CoreV1().PersistentVolumeClaims(claim.Namespace), claim))
	}
	for _, b := range r.budgets {
		errs = append(errs, create(ctx, s.PolicyV1().PodDisruptionBudgets(b.Namespace), b))
	}
	for _, w := range r.workloads {
		errs = append(errs, s.createWorkload(ctx, w))
	}
	return errors.Join(errs...)
}

func (s *server) createWorkload(ctx context.Context, w *workload) error {
	switch w.kind {
	case statefulSet:
		return create(ctx, s.AppsV1().StatefulSets(w.namespace), w.statefulSet())
	case daemonSet:
		return create(ctx, s.AppsV1().DaemonSets(w.namespace), &appsv1.DaemonSet{ObjectMeta: w.meta(), Spec: appsv1.DaemonSetSpec{Selector: w.selector(), Template: w.template}})
	case barePod:
		return create(ctx, s.CoreV1().Pods(w.namespace), &corev1.Pod{ObjectMeta: w.meta(), Spec: w.template.Spec})
	}
	return create(ctx, s.AppsV1().ReplicaSets(w.namespace), &appsv1.ReplicaSet{
		ObjectMeta: w.meta(), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(w.replicas)), Selector: w.selector(), Template: w.template},
	})
}

// fill has the scheduler place the pods. Then it stops, and some clusters get a dead node or more pods.
func (s *server) fill() {
	s.await(false)
	s.scheduler = s.StartScheduler(s.t)
	s.await(true)
	s.stopScheduler()
	for _, r := range s.runs {
		s.kill(r, r.dead)
	}
	s.each(func(ctx context.Context, r *run) error {
		for _, w := range r.workloads {
			if w.added == 0 {
				continue
			}
			w.replicas += w.added
			patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, w.replicas)
			if _, err := s.AppsV1().ReplicaSets(w.namespace).Patch(ctx, w.name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
	s.await(false)
}

func (s *server) stopScheduler() {
	s.scheduler.Stop(syscall.SIGKILL)
	// A request that was on its way may still be served.
	s.await(false)
}

func (s *server) kill(r *run, nodes []string) {
	for _, node := range nodes {
		r.killed[node] = true
		s.kubelet.Kill(s.t, node)
	}
}

// disrupt kills or drains the nodes, and returns when nothing more will happen.
//
// The scheduler is started anew for each round. That way it knows of every taint before it
// binds a pod, and it tries each waiting pod again, as it otherwise would within five minutes.
func (s *server) disrupt() {
	for _, r := range s.runs {
		if r.mode == pods.Loss {
			s.kill(r, r.going)
		}
	}
	s.each(s.cordon)
	s.await(false)
	for round := 0; slices.ContainsFunc(s.runs, func(r *run) bool { return !r.finished }); round++ {
		if round > 20 {
			s.t.Fatal("the clusters do not come to rest")
		}
		s.each(s.beginRound)
		s.scheduler = s.StartScheduler(s.t)
		s.await(true)
		s.stopScheduler()
		for _, r := range s.runs {
			r.finished = r.finished || r.roundBegan == r.placement() && !slices.ContainsFunc(r.pods, r.isNominated)
		}
	}
}

func (s *server) cordon(ctx context.Context, r *run) error {
	if r.mode != pods.Drain {
		return nil
	}
	r.cordoned = r.going
	for _, node := range r.going {
		if _, err := s.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	for _, pod := range r.pods {
		if slices.Contains(r.going, pod.Spec.NodeName) && r.workloadOf(pod).kind != daemonSet {
			r.toEvict = append(r.toEvict, pod)
		}
	}
	r.random.Shuffle(len(r.toEvict), func(i, j int) { r.toEvict[i], r.toEvict[j] = r.toEvict[j], r.toEvict[i] })
	return nil
}

// beginRound takes the scheduler's last word off each waiting pod, so that its next one shows.
func (s *server) beginRound(ctx context.Context, r *run) error {
	if r.finished {
		return nil
	}
	r.roundBegan, r.refusedAt = r.placement(), ""
	for _, pod := range r.pods {
		if pod.Spec.NodeName != "" || !wasTried(pod) {
			continue
		}
		patched, err := s.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"status": {"conditions": null}}`), metav1.PatchOptions{}, "status")
		if err != nil {
			return err
		}
		r.written[pod.UID] = patched.ResourceVersion
	}
	return nil
}

// await returns once every cluster is at rest. While the scheduler runs, it carries the drains on.
func (s *server) await(scheduling bool) {
	s.t.Helper()
	said := time.Now()
	rig.Eventually(s.t, limit, func() error {
		s.observe()
		s.each(func(ctx context.Context, r *run) error {
			r.unrest = r.whyNotAtRest(scheduling)
			if errors.Is(r.unrest, errBudgetBehind) {
				return s.remindOfBudgets(ctx, r)
			}
			r.behindSince = time.Time{}
			if r.unrest == nil && scheduling {
				return s.evict(ctx, r)
			}
			return nil
		})
		for _, r := range s.runs {
			if r.unrest == nil {
				continue
			}
			if time.Since(said) > time.Minute {
				s.t.Logf("waiting for %s: %v", r.name, r.unrest)
				said = time.Now()
			}
			return fmt.Errorf("%s: %w", r.name, r.unrest)
		}
		return nil
	})
}

// remindOfBudgets has the controller count again. It tells only one of a pod's budgets of a change.
func (s *server) remindOfBudgets(ctx context.Context, r *run) error {
	if r.behindSince.IsZero() {
		r.behindSince = time.Now()
	}
	if len(r.budgets) < 2 || time.Since(r.behindSince) < time.Second {
		return nil
	}
	r.behindSince = time.Now()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"reminded": %q}}}`, r.behindSince)
	for _, b := range r.budgets {
		if _, err := s.PolicyV1().PodDisruptionBudgets(b.Namespace).Patch(ctx, b.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// observe gives each cluster its objects, as they were last seen.
func (s *server) observe() {
	byNamespace := map[string]*run{}
	for _, r := range s.runs {
		r.state = state{}
		for _, name := range r.namespaces {
			byNamespace[name] = r
		}
	}
	for _, pod := range s.kubelet.Pods() {
		r := byNamespace[pod.Namespace]
		r.pods = append(r.pods, pod)
	}
	for node := range items[corev1.Node](s.nodes) {
		r := byNamespace[node.Labels[clusterLabel]]
		r.seenNodes = append(r.seenNodes, node)
	}
	for b := range items[policyv1.PodDisruptionBudget](s.budgets) {
		r := byNamespace[b.Namespace]
		r.seenBudgets = append(r.seenBudgets, b)
	}
	for claim := range items[corev1.PersistentVolumeClaim](s.claims) {
		if claim.Status.Phase == corev1.ClaimBound {
			byNamespace[claim.Namespace].boundClaims++
		}
	}
	for _, r := range s.runs {
		slices.SortFunc(r.pods, compareNames)
	}
}

func items[T any](store cache.Store) func(func(*T) bool) {
	return func(yield func(*T) bool) {
		for _, item := range store.List() {
			if !yield(item.(*T)) {
				return
			}
		}
	}
}

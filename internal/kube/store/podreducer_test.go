package store

import (
	"bytes"
	"reflect"
	"testing"
	"time"
	"unsafe"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// randomPod fills every field, with names that make the requests depend on the status.
func randomPod(seed int64) *corev1.Pod {
	pod := &corev1.Pod{}
	randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 2).MaxDepth(12).Funcs(
		func(list *corev1.ResourceList, c randfill.Continue) {
			*list = corev1.ResourceList{"cpu": *resource.NewMilliQuantity(c.Int63n(3000), resource.DecimalSI)}
		},
		func(policy *corev1.ContainerRestartPolicy, _ randfill.Continue) {
			*policy = corev1.ContainerRestartPolicyAlways
		},
		func(condition *corev1.PodCondition, c randfill.Continue) {
			c.FillNoCustom(condition)
			condition.Type, condition.Reason = corev1.PodResizePending, []string{corev1.PodReasonInfeasible, corev1.PodReasonDeferred}[c.Intn(2)]
			if c.Bool() {
				condition.Type, condition.Status = corev1.PodReady, corev1.ConditionTrue
			}
		},
		func(action *corev1.UnsatisfiableConstraintAction, _ randfill.Continue) {
			*action = corev1.DoNotSchedule
		},
		func(s *string, c randfill.Continue) { *s = []string{"a", "StatefulSet", "DaemonSet"}[c.Intn(3)] },
	).Fill(pod)
	return pod
}

// unpruned makes the record from the whole pod.
func unpruned(pod *corev1.Pod) *kube.Pod {
	p := newPod(pod, newPodState(pod))
	if p != nil {
		p.Labels, p.Volumes, p.Constraints = kube.NewLabels(pod.Labels), newVolumes(pod, p.IsReplica()), newConstraints(&pod.Spec, p.Pinned())
		p.TemplateUnseen = !p.Pinned()
	}
	return p
}

func TestPruningKeepsAllThatCounts(t *testing.T) {
	reducer, before, after := newPodReducer(true), 0, 0
	for seed := range int64(300) {
		raw, err := randomPod(seed).Marshal()
		var whole corev1.Pod
		if err != nil || whole.Unmarshal(raw) != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		_, got, err := reducer.reduce(Object{Raw: raw, Protobuf: true})
		if want := unpruned(&whole); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %+v, %v, want %+v", seed, got, err, want)
		}
		before, after = before+len(raw), after+len(reducer.pruned)
	}
	if after > before/2 {
		t.Errorf("%d of %d bytes are left", after, before)
	}
}

func TestReplicasShareADemandUntilOneIsResized(t *testing.T) {
	reducer := newPodReducer(true)
	demand := func(name, allocated string) *kube.Demand {
		raw, _ := (&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "main"}}},
			Status: corev1.PodStatus{PodIP: name, ContainerStatuses: []corev1.ContainerStatus{
				{Name: "main", ContainerID: name, AllocatedResources: corev1.ResourceList{"cpu": resource.MustParse(allocated)}},
			}},
		}).Marshal()
		_, pod, err := reducer.reduce(Object{Raw: raw, Protobuf: true})
		if err != nil {
			t.Fatal(err)
		}
		return pod.Demand
	}
	if a, b, resized := demand("a", "1"), demand("b", "1"), demand("b", "2"); a != b || resized.Requests.Get(kube.CPU).Base() != 2 {
		t.Errorf("got %p, %p and %+v", a, b, resized)
	}
}

// FuzzPod checks that pruning never changes what a pod means.
func FuzzPod(f *testing.F) {
	raw, _ := (&corev1.Pod{Spec: corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "a", Image: "b"}}}}).Marshal()
	f.Add(raw)
	f.Fuzz(func(t *testing.T, data []byte) {
		var whole corev1.Pod
		_, got, err := newPodReducer(true).reduce(Object{Raw: data, Protobuf: true})
		if err == nil && !bytes.Contains(data, []byte(`"f:`)) && whole.Unmarshal(data) == nil && !reflect.DeepEqual(got, unpruned(&whole)) {
			t.Errorf("got %+v, want %+v", got, unpruned(&whole))
		}
	})
}

func TestNodeNamedByTheTemplate(t *testing.T) {
	for managed, want := range map[string]kube.Controller{`{"f:containers": {}}`: kube.ReplicaSet, `{"f:nodeName": {}}`: kube.FixedNode} {
		_, pod, err := newPodReducer(true).reduce(Object{Raw: []byte(`{"spec": {"nodeName": "n"},
			"metadata": {"ownerReferences": [{"kind": "ReplicaSet"}], "managedFields": [{"fieldsV1": {"f:spec": ` + managed + `}}]}}`)})
		if err != nil || pod.Controller != want || pod.TemplateUnseen {
			t.Errorf("%s: got %+v, %v", managed, pod, err)
		}
	}
}

func TestOnlyAControllerReplacesAPod(t *testing.T) {
	for owners, want := range map[string]kube.Controller{
		`{"kind": "ConfigMap"}`: kube.NoController,
		`{"kind": "ConfigMap"}, {"kind": "Runner", "controller": true}`: kube.OtherController,
		`{"kind": "ReplicaSet"}`: kube.ReplicaSet,
	} {
		_, pod, err := newPodReducer(true).reduce(Object{Raw: []byte(`{"metadata": {"ownerReferences": [` + owners + `]}}`)})
		if err != nil || pod.Controller != want || pod.IsReplica() != (want != kube.NoController) {
			t.Errorf("%s: got %+v, %v", owners, pod, err)
		}
	}
}

func reducePod(t *testing.T, text string) *kube.Pod {
	t.Helper()
	_, pod, err := newPodReducer(true).reduce(Object{Raw: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestPodsThatKubectlDrainSkips(t *testing.T) {
	for metadata, want := range map[string]bool{
		`"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "controller": true}]`:                 true,
		`"ownerReferences": [{"apiVersion": "apps.kruise.io/v1alpha1", "kind": "DaemonSet", "controller": true}]`: false,
		`"ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "controller": true}]`:                false,
		`"annotations": {"kubernetes.io/config.mirror": "x"}`:                                                     true,
	} {
		if got := reducePod(t, `{"metadata": {`+metadata+`}}`).SkippedByDrain; got != want {
			t.Errorf("%s: got %t", metadata, got)
		}
	}
}

func TestHowLongAPodTakesToStop(t *testing.T) {
	plain := reducePod(t, `{}`)
	if plain.GraceSeconds != 30 || plain.DeletionDeadline != nil || plain.HasFinalizers {
		t.Errorf("got %+v", plain)
	}
	stuck := reducePod(t, `{"metadata": {"deletionTimestamp": "2026-12-01T00:00:00Z", "finalizers": ["example.org/hold"]},
		"spec": {"terminationGracePeriodSeconds": 3600}}`)
	if stuck.GraceSeconds != 3600 || !stuck.HasFinalizers || !stuck.DeletionDeadline.Equal(time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", stuck)
	}
}

// One more byte would put each pod in the allocator's next size class.
func TestPodRecordStaysSmall(t *testing.T) {
	if size := unsafe.Sizeof(kube.Pod{}); size > 112 {
		t.Errorf("a pod takes %d bytes", size)
	}
}

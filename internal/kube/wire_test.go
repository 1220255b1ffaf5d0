package kube

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"reflect"
	"testing"
	"testing/fstest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"sigs.k8s.io/randfill"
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
		},
		func(s *string, c randfill.Continue) { *s = []string{"a", "StatefulSet", "DaemonSet"}[c.Intn(3)] },
	).Fill(pod)
	return pod
}

func TestPruningKeepsAllThatCounts(t *testing.T) {
	reducer, before, after := newPodReducer(), 0, 0
	for seed := range int64(300) {
		raw, err := randomPod(seed).Marshal()
		var whole corev1.Pod
		if err != nil || whole.Unmarshal(raw) != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		_, got, err := reducer.reduce(object{raw: raw, protobuf: true})
		if want := newPod(&whole, newDemand(&whole)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %+v, %v, want %+v", seed, got, err, want)
		}
		before, after = before+len(raw), after+len(reducer.pruned)
	}
	if after > before/2 {
		t.Errorf("%d of %d bytes are left", after, before)
	}
}

func TestReplicasShareADemandUntilOneIsResized(t *testing.T) {
	reducer := newPodReducer()
	demand := func(name, allocated string) *Demand {
		raw, _ := (&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "main"}}},
			Status: corev1.PodStatus{PodIP: name, ContainerStatuses: []corev1.ContainerStatus{
				{Name: "main", ContainerID: name, AllocatedResources: corev1.ResourceList{"cpu": resource.MustParse(allocated)}},
			}},
		}).Marshal()
		_, pod, err := reducer.reduce(object{raw: raw, protobuf: true})
		if err != nil {
			t.Fatal(err)
		}
		return pod.Demand
	}
	if a, b, resized := demand("a", "1"), demand("b", "1"), demand("b", "2"); a != b || resized.Requests.Get(CPU).Base() != 2 {
		t.Errorf("got %p, %p and %+v", a, b, resized)
	}
}

// watchEvent encodes with apimachinery's own serializer.
func watchEvent(t testing.TB, pod *corev1.Pod) []byte {
	t.Helper()
	raw, err := runtime.Encode(protobuf.NewSerializer(nil, nil), pod)
	if err != nil {
		t.Fatal(err)
	}
	event, err := (&metav1.WatchEvent{Type: "ADDED", Object: runtime.RawExtension{Raw: raw}}).Marshal()
	var framed bytes.Buffer
	if err == nil {
		_, err = protobuf.LengthDelimitedFramer.NewFrameWriter(&framed).Write(event)
	}
	if err != nil {
		t.Fatal(err)
	}
	return framed.Bytes()
}

func TestCutEventIsNoCleanEnd(t *testing.T) {
	for isProtobuf, event := range map[bool][]byte{
		true:  watchEvent(t, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}}),
		false: []byte(`{"type":"ADDED","object":{"metadata":{"name":"p"}}}` + "\n"),
	} {
		for cut := range event {
			events := newEventStream(bytes.NewReader(append(bytes.Clone(event), event[:cut]...)), isProtobuf)
			if kind, o, err := events.next(); kind != "ADDED" || o.meta().Name != "p" || err != nil {
				t.Fatalf("got %q, %v", kind, err)
			}
			if _, _, err := events.next(); err == nil || errors.Is(err, io.EOF) != (cut == 0) {
				t.Errorf("protobuf %t, cut at %d: %v", isProtobuf, cut, err)
			}
		}
	}
}

func fuzzOptions() Options {
	parts := []string{PartNodes, PartPods, PartEvents, PartUsage, PartGameServers, PartGameServerSets}
	return Options{Parts: parts, Detail: true, Logger: slog.New(slog.DiscardHandler), Now: time.Now}
}

// FuzzWire checks that pruning never changes what a pod means.
func FuzzWire(f *testing.F) {
	raw, _ := (&corev1.Pod{Spec: corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "a", Image: "b"}}}}).Marshal()
	f.Add(raw)
	f.Add(watchEvent(f, &corev1.Pod{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, isProtobuf := range []bool{true, false} {
			_, _, _ = newEventStream(bytes.NewReader(data), isProtobuf).next()
			_, _ = eachItem(object{raw: data, protobuf: isProtobuf}, func(o object) { o.meta() })
		}
		var whole corev1.Pod
		_, got, err := newPodReducer().reduce(object{raw: data, protobuf: true})
		if err == nil && whole.Unmarshal(data) == nil && !reflect.DeepEqual(got, newPod(&whole, newDemand(&whole))) {
			t.Errorf("got %+v, want %+v", got, newPod(&whole, newDemand(&whole)))
		}
	})
}

// FuzzDump checks that no file gives a part that is neither known nor explained.
func FuzzDump(f *testing.F) {
	f.Add(`{"items":[{"metadata":{"name":"n"},"status":{"allocatable":{"cpu":"1"}}}],"kind":"NodeList"}` + "\n---\n[{\"kind\":\"Pod\",\"metadata\":{\"name\":\"p\"}}]")
	f.Add("kind: Event\nmetadata: {name: e}\ninvolvedObject: {kind: Node, name: n}\n---\nitems:\n- {kind: GameServer, apiVersion: game.kruise.io/v1, metadata: {name: g}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := NewDump([]DumpPath{{FS: fstest.MapFS{"dump": {Data: []byte(text)}}, Name: "dump"}}, fuzzOptions()).Snapshot(t.Context())
		if len(s.Parts) == 0 {
			t.Error("nothing is known, and nothing is down")
		}
		for _, p := range s.Parts {
			if p.Up == (p.Failure != nil) || p.Name == PartNodes && p.Up != s.Known.Nodes {
				t.Errorf("got %+v with %+v", p, s.Known)
			}
		}
	})
}

package store

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// listedStore returns a store whose parts have had an empty first list, and their sinks.
func listedStore(parts ...string) (*Store, map[string]Sink) {
	s := New(Options{Parts: parts, Logger: slog.New(slog.DiscardHandler), Now: time.Now})
	sinks := map[string]Sink{}
	for _, f := range s.Feeds() {
		f.Sink.Begin()
		f.Sink.Commit()
		s.Tracker.Record(f.Part, nil)
		sinks[f.Part] = f.Sink
	}
	return s, sinks
}

func always(health.Part) bool { return true }

// protobufWith encodes a message whose quantity has any text, even one that cannot be parsed in time.
func protobufWith(t *testing.T, text string, build func(corev1.ResourceList) ([]byte, error)) Object {
	t.Helper()
	placeholder := strings.Repeat("7", len(text))
	raw, err := build(corev1.ResourceList{"cpu": resource.MustParse(placeholder)})
	if err != nil || !bytes.Contains(raw, []byte(placeholder)) {
		t.Fatalf("no %s in %q: %v", placeholder, raw, err)
	}
	return Object{Raw: bytes.ReplaceAll(raw, []byte(placeholder), []byte(text)), Protobuf: true}
}

func TestAbsurdQuantitiesAreRefused(t *testing.T) {
	_, sinks := listedStore(kube.PartNodes, kube.PartPods, kube.PartUsage)
	meta := metav1.ObjectMeta{Name: "a"}
	for _, text := range []string{"1e400", "10e399", "1e-999999999", "1E+999999999", "-1.5e31", "0e999999999", "1e4294967297", strings.Repeat("9", 400)} {
		objects := map[string][]Object{
			kube.PartPods: {protobufWith(t, text, func(list corev1.ResourceList) ([]byte, error) {
				containers := []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: list}}}
				return (&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: containers}}).Marshal()
			})},
			kube.PartNodes: {protobufWith(t, text, func(list corev1.ResourceList) ([]byte, error) {
				return (&corev1.Node{ObjectMeta: meta, Status: corev1.NodeStatus{Allocatable: list}}).Marshal()
			})},
		}
		for part, form := range map[string]string{
			kube.PartPods:  `"spec": {"containers": [{"resources": {"limits": {"cpu": %s}}}]}`,
			kube.PartNodes: `"status": {"capacity": {"cpu": %s}}`,
			kube.PartUsage: `"usage": {"cpu": %s}`,
		} {
			for _, value := range []string{text, `"` + text + `"`, `" ` + text + ` "`} {
				objects[part] = append(objects[part], Object{Raw: fmt.Appendf(nil, `{"metadata": {"name": "a"}, `+form+`}`, value)})
			}
		}
		for part, list := range objects {
			for _, o := range list {
				if meta, err := sinks[part].Put(o); !errors.Is(err, errAbsurdQuantity) || meta.Name != "a" {
					t.Errorf("%.200q: got %q, %v", o.Raw, meta.Name, err)
				}
			}
		}
	}
}

func TestTextThatOnlyLooksLikeAnAbsurdQuantityIsKept(t *testing.T) {
	const hash = "1234e567"
	raw, _ := (&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: hash},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: hash}}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{"cpu": resource.MustParse("2e3")}},
	}).Marshal()
	for _, o := range []Object{
		{Raw: raw, Protobuf: true},
		{Raw: []byte(`{"metadata": {"name": "1234e567"}, "spec": {"taints": [{"key": "1234e567"}]}, "status": {"allocatable": {"cpu": 2e3}}}`)},
	} {
		s, sinks := listedStore(kube.PartNodes)
		_, err := sinks[kube.PartNodes].Put(o)
		n := s.Snapshot(always).Node(hash)
		if err != nil || n == nil || len(n.Taints) != 1 || n.Taints[0].Key != hash || n.Allocatable.Get(kube.CPU).Base() != 2000 {
			t.Errorf("protobuf %t: got %+v, %v", o.Protobuf, n, err)
		}
	}
}

func TestHugeUsageDoesNotOverflow(t *testing.T) {
	_, usage, err := reduceUsage(Object{Raw: []byte(`{"usage": {"cpu": "1e10", "memory": "1e20"}}`)})
	if err != nil || usage.Cores.Value() != 1e10 || usage.MemoryBytes.Value() != 1e20 {
		t.Errorf("got %+v, %v", usage, err)
	}
}

// FuzzQuantity checks that a quantity which gets through is finite, and quick to work with.
func FuzzQuantity(f *testing.F) {
	f.Add("1e30")
	f.Add("999999999999999999999999999999Ei")
	f.Add("e-999999999")
	f.Fuzz(func(t *testing.T, text string) {
		_, usage, err := reduceUsage(Object{Raw: []byte(`{"usage": {"cpu": "` + text + `"}}`)})
		if err == nil && usage.Cores.Value() > 1e61 {
			t.Errorf("got %v cores", usage.Cores.Value())
		}
	})
}

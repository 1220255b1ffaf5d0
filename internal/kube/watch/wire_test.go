package watch

import (
	"bytes"
	"errors"
	"io"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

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
			if kind, o, err := events.next(); kind != "ADDED" || o.Meta().Name != "p" || err != nil {
				t.Fatalf("got %q, %v", kind, err)
			}
			if _, _, err := events.next(); err == nil || errors.Is(err, io.EOF) != (cut == 0) {
				t.Errorf("protobuf %t, cut at %d: %v", isProtobuf, cut, err)
			}
		}
	}
}

// FuzzWire checks that no reply gives an object that is larger than itself.
func FuzzWire(f *testing.F) {
	f.Add(watchEvent(f, &corev1.Pod{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		check := func(o store.Object) {
			if o.Meta(); len(o.Raw) > len(data) {
				t.Errorf("%d bytes came of %d", len(o.Raw), len(data))
			}
		}
		for _, isProtobuf := range []bool{true, false} {
			_, o, _ := newEventStream(bytes.NewReader(data), isProtobuf).next()
			check(o)
			_, _ = eachItem(store.Object{Raw: data, Protobuf: isProtobuf}, check)
		}
	})
}

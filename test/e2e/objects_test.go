package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestOddObjectsOnARealServer(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	e := rig.StartExporter(t, k.Flag(), "--web.enable-node-detail")

	t.Log("an event expires between its occurrences, under the recorder that controllers use")
	broadcaster := record.NewBroadcaster(record.WithContext(t.Context()))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: k.CoreV1().Events("")})
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "node-controller"})
	for n := int32(1); n <= 4; n++ {
		recorder.Event(&corev1.ObjectReference{Kind: "Node", Name: "cp1"}, corev1.EventTypeNormal, "NodeNotReady", "Node cp1 is not ready")
		e.Await(t, soon, fmt.Sprint(`node_events_total{reason="NodeNotReady"} `, n))
		events, err := k.CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=NodeNotReady"})
		if err != nil || len(events.Items) != 1 || events.Items[0].Count != n {
			t.Fatalf("want one event with count %d, got %v, %v", n, events, err)
		}
		rig.Must(t, k.CoreV1().Events("default").Delete(t.Context(), events.Items[0].Name, metav1.DeleteOptions{}))
	}

	t.Log("quantities that the server accepts, and no float64 holds")
	absurd := rig.Node("absurd", "")
	absurd.Status.Allocatable = rig.Resources("cpu=1e400")
	k.AddNodes(t, absurd)
	k.AddPods(t, rig.Pod("absurd", "cp1", "cpu=1e400"))
	const skipped = podsUp + `
		source_errors_total{part="pods",reason="skipped"} 1
		source_errors_total{part="nodes",reason="skipped"} 1
		node_*{node="absurd"} absent
		node_resource_requests{resource="cpu"} 1`
	e.Await(t, soon, skipped)
	if body, err := rig.Get(t.Context(), e.URL+"/api/v1/clusters/kubernetes/nodes/cp1"); err != nil || !json.Valid([]byte(body)) {
		t.Errorf("got %q, %v", body, err)
	}

	t.Log("the same, in each dump that the docs and the messages name")
	for _, format := range []string{"json", "yaml"} {
		dump := rig.WriteFile(t, "dump", k.Kubectl(t, "", "get", "nodes,pods", "--all-namespaces", "-o", format))
		collectFrom(t, "--kubernetes.dump="+dump).Want(t, skipped)
	}
	folder := t.TempDir()
	k.Kubectl(t, "", "cluster-info", "dump", "--all-namespaces", "--output-directory="+folder)
	collectFrom(t, "--kubernetes.dump="+folder).Want(t, skipped)
}

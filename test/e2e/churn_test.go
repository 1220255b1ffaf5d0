package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const churnBatch, churnObjects = 1000, 100_000

// churn writes the events of one batch of objects that come, change and go.
func churn(w io.Writer, resource string, first int) {
	for _, kind := range []string{"ADDED", "MODIFIED", "DELETED"} {
		for i := first; i < first+churnBatch; i++ {
			fmt.Fprintf(w, `{"type":%q,"object":{"metadata":{"name":"%s-%d","namespace":"space-%[3]d","uid":"%[3]d","resourceVersion":"1",`+
				`"labels":{"game.kruise.io/owner-gss":"gameserversets-%[3]d"}},"involvedObject":{"kind":"Node","name":"gone-%[3]d"},"reason":"Reason%[3]d",`+
				`"spec":{"nodeName":"gone-%[3]d","opsState":"match-%[3]d"},"status":{"currentState":"%[1]s"}}}`+"\n", kind, resource, i)
		}
	}
}

// A real API server would need most of an hour for these 1.2 million events, so
// the proxy adds them to its watches.
func TestChurnLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	k.InstallGameCRDs(t)
	proxy := rig.StartProxy(t, k.Config)
	cmd := exec.Command(rig.Binary(t), proxy.Flag(t))
	// Frequent collections keep the heap figure current.
	cmd.Env = append(cmd.Environ(), "GOGC=25")
	e := rig.LaunchExporter(t, cmd)
	const settled = podsUp + "node_pods 1\n source_up{part=\"events\"} 1\n source_up{part=\"gameservers\"} 1\n source_up{part=\"gameserversets\"} 1\n source_up{part=\"usage\"} absent"
	before := e.Await(t, soon, settled)

	// Each channel holds the next object of a resource, while no watch is being fed.
	todo, done := map[string]chan int{}, make(chan bool, 4)
	for _, resource := range []string{"pods", "events", "gameservers", "gameserversets"} {
		todo[resource] = make(chan int, 1)
		todo[resource] <- 0
	}
	proxy.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		resource := path.Base(r.URL.Path)
		if !r.URL.Query().Has("timeoutSeconds") || len(todo[resource]) == 0 {
			return false
		}
		// The exporter leaves a watch that long outlasts its 30 s, so a slow machine needs several.
		next, end := <-todo[resource], time.Now().Add(28*time.Second)
		for ; next < churnObjects && time.Now().Before(end); next += churnBatch {
			churn(w, resource, next)
		}
		if whole := r.Context().Err() == nil; whole && next < churnObjects {
			todo[resource] <- next
		} else {
			done <- whole
		}
		return true
	})
	proxy.Cut()
	sawChurn := false
	for finished := 0; finished < len(todo); {
		select {
		case whole := <-done:
			if finished++; !whole {
				t.Fatal("the exporter hung up")
			}
		case <-time.After(200 * time.Millisecond):
			body, err := rig.Get(t.Context(), e.URL+"/metrics")
			rig.Must(t, err)
			sawChurn = sawChurn || strings.Contains(body, `namespace="space-`)
		}
	}
	if !sawChurn {
		t.Error("no scrape had the objects")
	}

	rig.Eventually(t, soon, func() error {
		after := e.Await(t, soon, settled)
		grown := func(name string) float64 { return after.Value(t, name) - before.Value(t, name) }
		// 100,000 of anything, at 32 bytes each, would be over this.
		if len(after) != len(before) || grown("go_goroutines") > 2 || grown("go_memstats_heap_alloc_bytes") > 3<<20 {
			return fmt.Errorf("%d series, %v goroutines and %v bytes more", len(after)-len(before), grown("go_goroutines"), grown("go_memstats_heap_alloc_bytes"))
		}
		return nil
	})
}

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// awaitTimed logs how long the expectations took, to compare with the promises of docs/faults.md.
func awaitTimed(t *testing.T, what string, since time.Time, e *rig.Exporter, limit time.Duration, expectations string) {
	t.Helper()
	e.Await(t, limit-time.Since(since), expectations)
	t.Logf("%s: %.1f s", what, time.Since(since).Seconds())
}

// collectFrom runs collect, which must find every part up.
func collectFrom(t *testing.T, flags ...string) seriestest.Scrape {
	t.Helper()
	return seriestest.Parse(t, rig.Output(t, exec.Command(rig.Binary(t), append([]string{"collect", "--timeout=1m"}, flags...)...)))
}

func TestEtcdRestoredThenLost(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	time.Sleep(time.Second) // etcd commits to its disk in batches
	restored := rig.StartKubernetesIn(t, k.Backup(t))
	for i := range 100 {
		k.AddPods(t, rig.Pod(fmt.Sprint("later-", i), "cp1", "cpu=1"))
	}
	cut, hidden := rig.StartProxy(t, k.Config), rig.StartProxy(t, k.Config)
	afterCut, afterNoCut := rig.StartExporter(t, cut.Flag(t)), rig.StartExporter(t, hidden.Flag(t), "--kubernetes.max-staleness=16s")
	afterCut.Scrape(t).Want(t, "node_pods 101")

	// Requests wait rather than fail, so the exporter sees no error.
	back := make(chan struct{})
	cut.ForwardTo(t, restored.Config)
	cut.SetFault(func(http.ResponseWriter, *http.Request) bool {
		<-back
		return false
	})
	cut.Cut()
	hidden.ForwardTo(t, restored.Config)
	time.Sleep(4 * time.Second)
	close(back)
	awaitTimed(t, "restored", time.Now(), afterCut, soon, podsUp+"node_pods 1")
	afterNoCut.Await(t, soon, podsUp+"node_pods 1")

	onFrozen, onKilled := rig.StartExporter(t, restored.Flag()), rig.StartExporter(t, k.Flag())
	start := time.Now()
	restored.SignalEtcd(t, syscall.SIGSTOP)
	k.SignalEtcd(t, syscall.SIGKILL)
	awaitTimed(t, "etcd killed", start, onKilled, 90*time.Second, podsDown)
	awaitTimed(t, "etcd frozen", start, onFrozen, 90*time.Second, podsDown)
	afterNoCut.Scrape(t).Want(t, podsDown+withdrawn)
	restored.SignalEtcd(t, syscall.SIGCONT)
	awaitTimed(t, "etcd back", time.Now(), onFrozen, 90*time.Second, podsUp+"node_pods 1")
}

func TestListsThatNeverEnd(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	k.AddPods(t, rig.Pod("second", "cp1", "cpu=1"), rig.Pod("third", "cp1", "cpu=1"))
	var busy sync.WaitGroup
	t.Cleanup(busy.Wait)
	busy.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			patch := fmt.Appendf(nil, `{"metadata": {"labels": {"n": "%d"}}}`, i)
			_, _ = k.CoreV1().Pods("default").Patch(t.Context(), "first", types.MergePatchType, patch, metav1.PatchOptions{}) // the last is cancelled
			time.Sleep(100 * time.Millisecond)
		}
	})

	// This proxy drops the parameters that it does not know, and has small pages.
	proxy := rig.StartProxy(t, k.Config)
	proxy.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		query := r.URL.Query()
		for _, name := range []string{"sendInitialEvents", "resourceVersionMatch", "allowWatchBookmarks", "continue"} {
			query.Del(name)
		}
		if query.Has("limit") {
			query.Set("limit", "1")
		}
		r.URL.RawQuery = query.Encode()
		return false
	})
	start := time.Now()
	collectFrom(t, proxy.Flag(t)).Want(t, podsUp+"node_pods 3")
	t.Logf("first list: %.1f s", time.Since(start).Seconds())
	if !proxy.Saw("/pods", "continue=") {
		t.Error("no second page was asked for")
	}
}

func TestFirstRequestForACRDAfterARestart(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	k.InstallGameCRDs(t)
	k.Kubectl(t, rig.GameServer("mc-0", "mc", "Ready", "None"), "apply", "-f", "-")
	k.Kill(t)
	k.Restart(t)
	collectFrom(t, k.Flag()).Want(t, "source_up{part=\"gameservers\"} 1\n gameserver_info 1")

	// Whether the server's own 429 came above is a matter of timing.
	proxy, until := rig.StartProxy(t, k.Config), time.Now().Add(3*time.Second)
	proxy.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		hit := strings.HasSuffix(r.URL.Path, "/gameservers") && time.Now().Before(until)
		if hit {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return hit
	})
	collectFrom(t, proxy.Flag(t)).Want(t, "source_up{part=\"gameservers\"} 1\n gameserver_info 1")
}

package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	nodes, pods   = 1_000, 50_000
	changesPerSec = 200
	startGap      = 400 * time.Millisecond
)

func BenchmarkKubernetes(b *testing.B) {
	k := loadedCluster(b)
	for _, list := range []string{"streaming", "list"} {
		b.Run("pvestack-"+list, func(b *testing.B) {
			c := launch(b, []string{fmt.Sprint("KUBE_FEATURE_WatchListClient=", list == "streaming")}, k.Flag())
			c.prefix, c.series = "pvestack_node_pods{", nodes
			c.await(b, startGap)
			c.measure(b)
			if list == "streaming" {
				measureChurn(b, k, c.process)
			}
		})
	}
	withPeer(b, "kube-state-metrics", "PVESTACK_BENCH_KSM", func(b *testing.B, path string) {
		b.Helper()
		host, port, _ := net.SplitHostPort(rig.FreeAddress(b))
		_, telemetryPort, _ := net.SplitHostPort(rig.FreeAddress(b))
		c := contender{started: time.Now(), url: "http://" + host + ":" + port + "/metrics", prefix: "kube_pod_container_resource_requests{", series: 4 * pods}
		c.process = rig.Start(b, exec.Command(path, "--kubeconfig="+k.Kubeconfig, "--enable-gzip-encoding",
			"--host="+host, "--port="+port, "--telemetry-host="+host, "--telemetry-port="+telemetryPort, "--resources=nodes,pods",
			"--metric-allowlist=kube_node_status_allocatable,kube_pod_container_resource_requests,kube_pod_container_resource_limits"))
		c.await(b, startGap)
		c.measure(b)
		measureChurn(b, k, c.process)
	})
}

// measureChurn reports the CPU that a process takes, with no scrapes, while pods change.
func measureChurn(b *testing.B, k *rig.Kubernetes, p *rig.Process) {
	b.Helper()
	const changes = 20 * changesPerSec
	limiter, start, before := rate.NewLimiter(changesPerSec, 10), time.Now(), cpuMillis(b, p)
	each(b, changes, func(ctx context.Context, i int) error {
		if err := limiter.Wait(ctx); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"changed":"%d"}}}`, start.Unix())
		return k.CoreV1().RESTClient().Patch(types.MergePatchType).Namespace("default").Resource("pods").Name(podName(i)).Body(patch).Do(ctx).Error()
	})
	b.ReportMetric(changes/time.Since(start).Seconds(), "changes/s")
	b.ReportMetric((cpuMillis(b, p)-before)/changes*changesPerSec, "cpu-ms/200-changes")
}

func each(b *testing.B, n int, do func(context.Context, int) error) {
	b.Helper()
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	rig.Must(b, group.Wait())
}

// loadedCluster keeps etcd's data between runs, since loading it takes minutes.
func loadedCluster(b *testing.B) *rig.Kubernetes {
	b.Helper()
	dir := filepath.Join(rig.Root(), ".tools", "bench")
	marker := filepath.Join(dir, "loaded")
	_, err := os.Stat(marker)
	if err != nil {
		rig.Must(b, os.RemoveAll(dir))
	}
	k := rig.StartKubernetesIn(b, filepath.Join(dir, "etcd"))
	if err != nil {
		load(b, k)
		rig.Must(b, os.WriteFile(marker, nil, 0o600))
	}
	// Whoever goes first should not pay for filling the API server's cache.
	rig.Eventually(b, 5*time.Minute, func() error {
		_, err := k.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{ResourceVersion: "0", FieldSelector: "spec.nodeName=" + nodeName(0)})
		return err
	})
	pod, err := k.CoreV1().Pods("default").Get(b.Context(), podName(pods-1), metav1.GetOptions{})
	rig.Must(b, err)
	b.Logf("%d nodes, %d pods of %d bytes as protobuf", nodes, pods, pod.Size())
	return k
}

func load(b *testing.B, k *rig.Kubernetes) {
	b.Helper()
	each(b, nodes, func(ctx context.Context, i int) error {
		_, err := k.CoreV1().Nodes().Create(ctx, realNode(i), metav1.CreateOptions{})
		return err
	})
	each(b, pods, func(ctx context.Context, i int) error {
		pod := realPod(i, nodes)
		created, err := k.CoreV1().Pods("default").Create(ctx, pod, metav1.CreateOptions{})
		if err == nil {
			pod.Status.QOSClass = created.Status.QOSClass
			created.Status = pod.Status
			_, err = k.CoreV1().Pods("default").UpdateStatus(ctx, created, metav1.UpdateOptions{})
		}
		return err
	})
}

package bench

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	nodes, pods   = 1_000, 50_000
	changesPerSec = 20
	startGap      = 400 * time.Millisecond
)

func BenchmarkKubernetes(b *testing.B) {
	k := loadedCluster(b)
	var all []*contender
	for _, list := range []string{"streaming", "list"} {
		c := launch(b, []string{fmt.Sprint("KUBE_FEATURE_WatchListClient=", list == "streaming")}, k.Flag())
		c.name, c.prefix, c.series = "pvestack-"+list, "pvestack_node_pods{", nodes
		c.await(b, startGap)
		all = append(all, c)
	}
	if path, ok := peer(b, "kube-state-metrics", "PVESTACK_BENCH_KSM"); ok {
		host, port, _ := net.SplitHostPort(rig.FreeAddress(b))
		_, telemetryPort, _ := net.SplitHostPort(rig.FreeAddress(b))
		c := &contender{name: "kube-state-metrics", started: time.Now(), url: "http://" + host + ":" + port + "/metrics"}
		c.prefix, c.series = "kube_pod_container_resource_requests{", 4*pods
		c.process = rig.Start(b, exec.Command(path, "--kubeconfig="+k.Kubeconfig, "--enable-gzip-encoding",
			"--host="+host, "--port="+port, "--telemetry-host="+host, "--telemetry-port="+telemetryPort, "--resources=nodes,pods",
			"--metric-allowlist=kube_node_status_allocatable,kube_pod_container_resource_requests,kube_pod_container_resource_limits"))
		c.await(b, startGap)
		all = append(all, c)
	}
	measure(b, all)
	measureMinute(b, k, all)
	report(b, all)
}

// measureMinute notes the cost of a minute with two scrapes, while pods change. It
// takes two, since Go collects garbage at least that often.
func measureMinute(b *testing.B, k *rig.Kubernetes, all []*contender) {
	b.Helper()
	const minutes = 2
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	changes := make(chan int, 1)
	go func() { changes <- changePods(ctx, b, k) }()
	for i, millis := range scrapeInTurn(b, all, 2*minutes, time.Minute/2) {
		all[i].minuteMillis = millis / minutes
	}
	stop()
	b.Logf("%.1f pod changes a second", float64(<-changes)/minutes/60)
}

// changePods changes one pod after another, each on the next node, and returns how many by the end of ctx.
func changePods(ctx context.Context, b *testing.B, k *rig.Kubernetes) int {
	b.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"changed":"%d"}}}`, time.Now().Unix())
	limiter, changes := rate.NewLimiter(changesPerSec, 1), 0
	var calls sync.WaitGroup
	defer calls.Wait()
	for ; limiter.Wait(ctx) == nil; changes++ {
		request := k.CoreV1().RESTClient().Patch(types.MergePatchType).Namespace("default").Resource("pods").Name(podName(changes)).Body(patch)
		calls.Go(func() {
			if err := request.Do(b.Context()).Error(); err != nil {
				b.Error(err)
			}
		})
	}
	return changes
}

// loadedCluster keeps etcd's data between runs, since loading it takes a while.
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

// load has the API server admit the nodes and the first pod. The other pods get
// what it added to that one, and go straight to etcd, which is many times quicker.
func load(b *testing.B, k *rig.Kubernetes) {
	b.Helper()
	for i := range nodes {
		_, err := k.CoreV1().Nodes().Create(b.Context(), realNode(i), metav1.CreateOptions{})
		rig.Must(b, err)
	}
	first, err := k.CoreV1().Pods("default").Create(b.Context(), realPod(0, nodes), metav1.CreateOptions{})
	rig.Must(b, err)
	status := realPod(0, nodes).Status
	status.QOSClass = first.Status.QOSClass
	first.Status = status
	first, err = k.CoreV1().Pods("default").UpdateStatus(b.Context(), first, metav1.UpdateOptions{})
	rig.Must(b, err)

	const batchSize = 100 // etcd takes 128
	var puts []string
	for i := 1; i < pods; i++ {
		pod := realPod(i, nodes)
		pod.UID, pod.CreationTimestamp, pod.Generation = types.UID(pvetest.UUID(pods+i)), first.CreationTimestamp, first.Generation
		pod.ManagedFields, pod.Status.QOSClass = first.ManagedFields, first.Status.QOSClass
		pod.Spec.Tolerations, pod.Spec.Priority, pod.Spec.PreemptionPolicy = first.Spec.Tolerations, first.Spec.Priority, first.Spec.PreemptionPolicy
		value, err := runtime.Encode(protobuf.NewSerializer(nil, nil), pod)
		rig.Must(b, err)
		encode := base64.StdEncoding.EncodeToString
		puts = append(puts, fmt.Sprintf(`{"request_put":{"key":%q,"value":"%s"}}`, encode([]byte("/registry/pods/default/"+pod.Name)), encode(value)))
		if len(puts) < batchSize && i < pods-1 {
			continue
		}
		rig.Eventually(b, 5*time.Minute, func() error { // a busy etcd times out
			resp, err := http.Post(k.EtcdURL+"/v3/kv/txn", "application/json", strings.NewReader(`{"success":[`+strings.Join(puts, ",")+"]}"))
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return errors.New("etcd says " + resp.Status)
			}
			return nil
		})
		puts = puts[:0]
	}
}

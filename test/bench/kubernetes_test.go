package bench

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	nodes, pods = 1_000, 50_000
	startGap    = 400 * time.Millisecond
)

// BenchmarkKubernetes watches a real API server beside kube-state-metrics, while pods come and go.
func BenchmarkKubernetes(b *testing.B) {
	k := loadedCluster(b)
	changes := k.NewChurn(b, func(number int) *corev1.Pod { return admittedPod(pods+number, nodes) })
	var all []*contender
	for _, list := range []string{"streaming", "list"} {
		c := launch(b, []string{fmt.Sprint("KUBE_FEATURE_WatchListClient=", list == "streaming")}, k.Flag())
		c.name, c.prefix, c.series = "pvestack-"+list, "pvestack_node_pods{", nodes
		c.await(b, startGap)
		all = append(all, c)
	}
	path, hasPeer := peer(b, "kube-state-metrics", "PVESTACK_BENCH_KSM")
	var peerPeaks []float64
	if hasPeer {
		// Its peak varies with the timing of its first list. These two runs end early, which can only lower theirs.
		for range 2 {
			c := startKubeStateMetrics(b, k, path)
			peerPeaks = append(peerPeaks, peakMiB(b, c.process))
			c.process.Stop(syscall.SIGKILL)
		}
		all = append(all, startKubeStateMetrics(b, k, path))
	}

	measureScrapes(b, changes, all)
	measureMinute(b, changes, all)
	for _, c := range all {
		c.peak = peakMiB(b, c.process)
	}
	if hasPeer {
		ours, theirs := all[:len(all)-1], all[len(all)-1]
		peerPeaks = append(peerPeaks, theirs.peak)
		b.Logf("peaks of kube-state-metrics: %.0f MiB", peerPeaks)
		theirs.peak = slices.Min(peerPeaks)
		reportWorstRatios(b, ours, theirs)
	}
	report(b, all)
}

// startKubeStateMetrics cuts it down to allocatable, requests and limits, and waits for a complete scrape.
func startKubeStateMetrics(b *testing.B, k *rig.Kubernetes, path string) *contender {
	b.Helper()
	host, port, _ := net.SplitHostPort(rig.FreeAddress(b))
	_, telemetryPort, _ := net.SplitHostPort(rig.FreeAddress(b))
	c := &contender{name: "kube-state-metrics", started: time.Now(), url: "http://" + host + ":" + port + "/metrics"}
	c.prefix, c.series = `kube_pod_container_resource_requests{namespace="default",`, 4*pods
	c.process = rig.Start(b, exec.Command(path, "--kubeconfig="+k.Kubeconfig, "--enable-gzip-encoding",
		"--host="+host, "--port="+port, "--telemetry-host="+host, "--telemetry-port="+telemetryPort, "--resources=nodes,pods",
		"--metric-allowlist=kube_node_status_allocatable,kube_pod_container_resource_requests,kube_pod_container_resource_limits"))
	c.await(b, startGap)
	return c
}

// measureScrapes notes the cost of a scrape, with the pod changes and the other background work of its gap.
// The rounds last a minute, which holds two renewals of each watch.
func measureScrapes(b *testing.B, changes *rig.Churn, all []*contender) {
	b.Helper()
	const rounds = 10
	// Ten changes are one of each kind, so the sums of some nodes differ from one scrape to the next.
	stop := changes.Start(b, 10, time.Minute/rounds)
	for i, millis := range scrapeInTurn(b, all, rounds, time.Minute/rounds) {
		all[i].scrapeMillis = millis / rounds
	}
	stop()
}

// measureMinute notes the cost of a minute with two scrapes and 1,200 pod changes. It
// takes two, since Go collects garbage at least that often.
func measureMinute(b *testing.B, changes *rig.Churn, all []*contender) {
	b.Helper()
	const minutes = 2
	stop := changes.Start(b, 1, time.Minute/1200)
	for i, millis := range scrapeInTurn(b, all, 2*minutes, time.Minute/2) {
		all[i].minuteMillis = millis / minutes
	}
	b.Logf("%d pod changes a minute", stop()/minutes)
}

// reportWorstRatios says how many times less than the peer the costliest of our exporters takes.
func reportWorstRatios(b *testing.B, ours []*contender, theirs *contender) {
	b.Helper()
	var scrape, minute, peak float64
	for _, c := range ours {
		scrape, minute, peak = max(scrape, c.scrapeMillis), max(minute, c.minuteMillis), max(peak, c.peak)
	}
	b.Run("at-worst", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(theirs.scrapeMillis/scrape, "times-less-cpu/scrape")
		b.ReportMetric(theirs.minuteMillis/minute, "times-less-cpu/minute")
		b.ReportMetric(theirs.peak/peak, "times-less-memory")
	})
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

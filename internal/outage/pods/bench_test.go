//go:build unix

package pods

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

const benchHosts, podsPerNode = 32, 50

// largeCluster is read through the store, as a watch would fill it. Its workloads have 3 to
// 500 replicas, and a third of them anti-affinity or spread. One in five is a StatefulSet with
// a volume for each pod, that is local to its node or to its host. Each has a budget.
type largeCluster struct {
	nodes int
	cpus  int64 // of a node; its pods ask about 14
	sinks map[string]store.Sink
}

func (l *largeCluster) put(tb testing.TB, part string, object interface{ Marshal() ([]byte, error) }) {
	tb.Helper()
	if l.sinks[part] == nil {
		return
	}
	raw, err := object.Marshal()
	if err == nil {
		_, err = l.sinks[part].Put(store.Object{Raw: raw, Protobuf: true})
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func nodeLabels(n int) map[string]string {
	return map[string]string{
		hostKey: fmt.Sprintf("node-%05d", n), kube.ZoneLabel: fmt.Sprint("host-", n%benchHosts), kube.RegionLabel: "main",
		"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", "pool": fmt.Sprint(n / benchHosts % 4),
	}
}

func cpuAndMemory(millicores, mebibytes int64) corev1.ResourceList {
	return corev1.ResourceList{"cpu": *resource.NewMilliQuantity(millicores, resource.DecimalSI), "memory": *resource.NewQuantity(mebibytes<<20, resource.BinarySI)}
}

func (l *largeCluster) read(tb testing.TB, parts ...string) (*store.Store, *kube.Snapshot) {
	tb.Helper()
	s := store.New(store.Options{Parts: append(parts, kube.PartNodes, kube.PartPods), Logger: slog.New(slog.DiscardHandler), Now: time.Now})
	l.sinks = map[string]store.Sink{}
	for _, feed := range s.Feeds() {
		l.sinks[feed.Part] = feed.Sink
		feed.Sink.Begin()
	}
	for n := range l.nodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeLabels(n)[hostKey], Labels: nodeLabels(n)}}
		node.Status.Allocatable = cpuAndMemory(l.cpus*1000, 64<<10)
		node.Status.Allocatable["pods"] = resource.MustParse("110")
		l.put(tb, kube.PartNodes, node)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for w, left := 0, l.nodes*podsPerNode; left > 0; w++ {
		replicas := min([]int{3, 3, 3, 3, 5, 5, 10, 10, 20, 50, 100, 500}[random.IntN(12)], left, l.nodes/2)
		l.putWorkload(tb, random, w, replicas)
		left -= replicas
	}
	for part, sink := range l.sinks {
		sink.Commit()
		s.Tracker.Record(part, nil)
	}
	l.sinks = nil
	return s, s.Snapshot(func(health.Part) bool { return true })
}

func (l *largeCluster) putWorkload(tb testing.TB, random *rand.Rand, w, replicas int) {
	tb.Helper()
	name, namespace := fmt.Sprint("app-", w), fmt.Sprint("team-", w%100)
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": name}}
	l.put(tb, kube.PartBudgets, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector},
		Status: policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, CurrentHealthy: int32(replicas), DesiredHealthy: int32(replicas - 1), DisruptionsAllowed: 1},
	})
	spec := corev1.PodSpec{
		Containers:  []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: cpuAndMemory(50+50*random.Int64N(10), 64+64*random.Int64N(16))}}},
		Tolerations: []corev1.Toleration{{Key: unreachable, Operator: corev1.TolerationOpExists, Effect: noExecute, TolerationSeconds: new(int64(300))}},
		Priority:    new(int32(w % 7 / 6 * 1000)),
	}
	switch w % 9 {
	case 0:
		terms := []corev1.PodAffinityTerm{{TopologyKey: hostKey, LabelSelector: selector}}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	case 1, 2:
		key := []string{hostKey, kube.ZoneLabel}[w%9-1]
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector}}
	case 3:
		spec.NodeSelector = map[string]string{"pool": fmt.Sprint(w % 4)}
	}
	for i, first := 0, random.IntN(l.nodes); i < replicas; i++ {
		node := nodeLabels((first + i) % l.nodes)
		pod := &corev1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint(name, "-", i), Namespace: namespace, OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: name}},
			Labels: map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": namespace, "pod-template-hash": "5d8f7c9b64"},
		}}
		pod.Spec.NodeName = node[hostKey]
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		if w%5 == 0 {
			key := []string{hostKey, kube.ZoneLabel}[w%2]
			pod.OwnerReferences[0].Kind, pod.Labels["statefulset.kubernetes.io/pod-name"] = "StatefulSet", pod.Name
			l.putVolume(tb, pod, key, node[key])
		}
		l.put(tb, kube.PartPods, pod)
	}
}

func (l *largeCluster) putVolume(tb testing.TB, pod *corev1.Pod, key, value string) {
	tb.Helper()
	name := "data-" + pod.Name
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}}
	l.put(tb, kube.PartClaims, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: pod.Namespace, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name},
	})
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "csi.example.com"}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
		{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}}},
	}}}
	l.put(tb, kube.PartVolumes, volume)
}

// simulateEachHost does all that the exporter asks of one snapshot.
func simulateEachHost(snapshot *kube.Snapshot, each func([]Result)) *Cluster {
	c := NewCluster(snapshot, func(int) bool { return true })
	for host := range benchHosts {
		var nodes []int
		for n := host; n < len(snapshot.Nodes); n += benchHosts {
			nodes = append(nodes, n)
		}
		each(c.Simulate(Loss, nodes))
		each(c.Simulate(Drain, nodes))
		c.BudgetLosses(nodes)
	}
	return c
}

func cpuSeconds(b *testing.B) float64 {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// heapMiB returns the live heap while some values are kept.
func heapMiB(kept ...any) float64 {
	for range 3 { // interned strings take more than one cycle to go
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(kept)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkEachHost reports the CPU time of the whole process, garbage collection included,
// and how much more is kept than by a store that reads only nodes and pods.
func BenchmarkEachHost(b *testing.B) {
	for _, l := range []largeCluster{{nodes: 1000, cpus: 20}, {nodes: 1000, cpus: 14}, {nodes: 10000, cpus: 20}} {
		b.Run(fmt.Sprintf("nodes=%d/cpus=%d", l.nodes, l.cpus), func(b *testing.B) {
			without := heapMiB(l.read(b))
			records, snapshot := l.read(b, kube.SchedulingParts()...)
			runtime.GC()
			var c *Cluster
			open, all, began := 0, 0, cpuSeconds(b)
			for b.Loop() {
				c = simulateEachHost(snapshot, func(results []Result) {
					all += len(results)
					open += len(slices.DeleteFunc(results, func(r Result) bool { return r.Gap == "" }))
				})
			}
			b.ReportMetric((cpuSeconds(b)-began)/float64(b.N), "CPU-s/op")
			b.ReportMetric(heapMiB(records, snapshot, c)-without, "MiB-kept")
			b.ReportMetric(100*float64(open)/float64(all), "%-room-unknown")
		})
	}
}

// Two exporters must agree, and the store keeps pods in no order.
func TestOrderOfPodsDoesNotMatter(t *testing.T) {
	fates := func() (all []string) {
		_, snapshot := (&largeCluster{nodes: 40, cpus: 16}).read(t, kube.SchedulingParts()...)
		simulateEachHost(snapshot, func(results []Result) { all = append(all, describe(results)) })
		return all
	}
	first, second := fates(), fates()
	for i := range first {
		if first[i] == "" || first[i] != second[i] {
			t.Fatalf("got %q, then %q", first[i], second[i])
		}
	}
}

package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func randomContainer(r *rand.Rand, name string) corev1.Container {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, kind := range []struct {
		name corev1.ResourceName
		unit string
	}{{"cpu", "m"}, {"memory", "Mi"}, {"ephemeral-storage", "M"}, {"example.org/gpu", ""}} {
		n := 1 + r.IntN(900)
		if r.IntN(4) == 0 {
			continue
		}
		requests[kind.name] = resource.MustParse(fmt.Sprint(n, kind.unit))
		if kind.unit == "" {
			limits[kind.name] = requests[kind.name] // an extended resource cannot be overcommitted
		} else if r.IntN(2) == 0 {
			limits[kind.name] = resource.MustParse(fmt.Sprint(n+r.IntN(900), kind.unit))
		}
	}
	return corev1.Container{Name: name, Image: "example.invalid/app", Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits}}
}

func randomPod(r *rand.Rand, name, node string) *corev1.Pod {
	pod := rig.Pod(name, node, "")
	for i := range r.IntN(3) {
		pod.Spec.Containers = append(pod.Spec.Containers, randomContainer(r, fmt.Sprint("app-", i)))
	}
	for i := range r.IntN(4) {
		c := randomContainer(r, fmt.Sprint("init-", i))
		if r.IntN(2) == 0 {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
	}
	if r.IntN(4) == 0 {
		pod.Spec.RuntimeClassName = new("heavy")
	}
	phases := []corev1.PodPhase{corev1.PodPending, corev1.PodRunning, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown}
	pod.Status.Phase = phases[r.IntN(len(phases))]
	return pod
}

var (
	describedPods     = regexp.MustCompile(`Non-terminated Pods:\s+\((\d+) in total\)`)
	describedResource = regexp.MustCompile(`(?m)^  (cpu|memory|ephemeral-storage|example.org/gpu) +(\w+)(?: \(\d+%\))? +(\w+)`)
)

// described turns what kubectl describe node prints into expectations.
func described(t *testing.T, k *rig.Kubernetes, node string) string {
	t.Helper()
	text := k.Kubectl(t, "", "describe", "node", node)
	want := fmt.Sprintf("node_pods{node=%q} %s\n", node, describedPods.FindStringSubmatch(text)[1])
	_, totals, _ := strings.Cut(text, "Allocated resources:")
	rows := describedResource.FindAllStringSubmatch(totals, -1)
	if len(rows) != 4 {
		t.Fatalf("want four resources in:\n%s", totals)
	}
	for _, row := range rows {
		for i, metric := range []string{"requests", "limits"} {
			quantity := resource.MustParse(row[2+i])
			want += fmt.Sprintf("node_resource_%s{node=%q,resource=%q} %v\n", metric, node, row[1], quantity.AsApproximateFloat64())
		}
	}
	return want
}

func TestTotalsAreThoseOfKubectl(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.Kubectl(t, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: vm, overhead: {podFixed: {cpu: 250m, memory: 64Mi}}}", "create", "-f", "-")
	watching := rig.StartExporter(t, k.Flag())

	r, want := rand.New(rand.NewPCG(2026, 1225)), ""
	for n := range 4 {
		node := rig.Node(fmt.Sprint("node-", n), "")
		node.Status.Allocatable = rig.Resources("cpu=8 memory=16Gi pods=110 ephemeral-storage=100G example.org/gpu=9999")
		k.AddNodes(t, node)
		for i := range 25 {
			k.AddPods(t, randomPod(r, fmt.Sprint(node.Name, "-", i), node.Name))
		}
		want += described(t, k, node.Name)
	}
	// More than one page.
	for i := range 520 {
		k.AddPods(t, rig.Pod(fmt.Sprint("waiting-", i), "", "cpu=10m"))
	}
	want += "unscheduled_pods 520\n unscheduled_resource_requests{resource=\"cpu\"} 5.2\n source_up{part=\"usage\"} absent\n source_up{part=\"gameservers\"} absent"
	watching.Await(t, soon, want)

	collect := func(streaming bool, flag string) {
		cmd := exec.Command(rig.Binary(t), "collect", flag)
		cmd.Env = append(cmd.Environ(), fmt.Sprint("KUBE_FEATURE_WatchListClient=", streaming))
		seriestest.Parse(t, rig.Output(t, cmd)).Want(t, want)
	}
	for _, streaming := range []bool{true, false} {
		proxy := rig.StartProxy(t, k.Config)
		collect(streaming, proxy.Flag(t))
		if streamed, paged := proxy.Saw("pods", "sendInitialEvents"), proxy.Saw("pods", "continue="); streamed != streaming || paged == streaming {
			t.Errorf("streaming %t: streamed %t, paged %t", streaming, streamed, paged)
		}
	}
	old := rig.StartProxy(t, k.Config)
	old.Refuse("sendInitialEvents", 422)
	collect(true, old.Flag(t))
	for _, format := range []string{"json", "yaml"} {
		collect(true, "--kubernetes.dump="+rig.WriteFile(t, "dump", k.Kubectl(t, "", "get", "nodes,pods,namespaces", "-A", "-o", format)))
	}
}

func TestSchedulerAdmitsExactlyTheFreeAmount(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	rig.Start(t, exec.Command(rig.Tool(t, "kube-scheduler"), "--kubeconfig="+k.Kubeconfig, "--leader-elect=false", "--secure-port=0"))

	resizing := func(node, spec, actual, pending string) *corev1.Pod {
		pod := rig.Pod(node, node, spec)
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
			Name: "main", AllocatedResources: rig.Resources(actual), Resources: &corev1.ResourceRequirements{Requests: rig.Resources(actual)},
		}}}
		if pending != "" {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: pending}}
		}
		return pod
	}
	podLevel := rig.Pod("pod-level", "pod-level", "cpu=100m")
	podLevel.Spec.Resources = &corev1.ResourceRequirements{Requests: rig.Resources("cpu=1")}
	pods := []*corev1.Pod{
		podLevel,
		resizing("shrinking", "cpu=100m", "cpu=500m", ""),
		resizing("deferred", "cpu=2", "cpu=500m", corev1.PodReasonDeferred),
		resizing("infeasible", "cpu=64", "cpu=500m", corev1.PodReasonInfeasible),
	}
	for _, pod := range pods {
		k.AddNodes(t, rig.Node(pod.Name, ""))
	}
	k.AddPods(t, pods...)
	scrape := rig.StartExporter(t, k.Flag()).Scrape(t)

	for _, pod := range pods {
		labels := fmt.Sprintf(`{node=%q,resource="cpu"}`, pod.Name)
		free := math.Round(1000 * (scrape.Value(t, "node_resource_allocatable"+labels) - scrape.Value(t, "node_resource_requests"+labels)))
		for _, extra := range []float64{1, 0} {
			probe := rig.Pod(fmt.Sprint(pod.Name, "-", extra), "", fmt.Sprintf("cpu=%vm", free+extra))
			probe.Spec.NodeSelector = map[string]string{corev1.LabelHostname: pod.Name}
			k.AddPods(t, probe)
			rig.Eventually(t, soon, func() (err error) {
				if probe, err = k.CoreV1().Pods("default").Get(t.Context(), probe.Name, metav1.GetOptions{}); err == nil && len(probe.Status.Conditions) == 0 {
					err = fmt.Errorf("the scheduler has not looked at %s", probe.Name)
				}
				return err
			})
			admitted, verdict := probe.Spec.NodeName != "", probe.Status.Conditions[0].Message
			if admitted != (extra == 0) || !admitted && !strings.Contains(verdict, "Insufficient cpu") {
				t.Errorf("%s: with %vm free, %vm more: admitted %t: %s", pod.Name, free, extra, admitted, verdict)
			}
		}
	}
}

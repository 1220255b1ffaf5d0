package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// changingStack is three hosts with a worker each, and enough other nodes for a scrape to keep their families compressed.
type changingStack struct {
	*rig.Kubernetes
	proxmox    *pvetest.Cluster
	proxmoxDir string
	random     *rand.Rand
	pods       []string
	made       int // pods so far
}

func newChangingStack(t *testing.T) *changingStack {
	t.Helper()
	s := &changingStack{Kubernetes: rig.StartKubernetes(t), proxmox: pvetest.Small(), random: rand.New(rand.NewPCG(25, 1))}
	s.proxmoxDir = s.proxmox.Write(t, t.TempDir())
	for i := 1; i <= 3; i++ {
		s.AddNodes(t, rig.Node(fmt.Sprint("worker-", i), pvetest.UUID(110+i)))
	}
	for i := range 260 {
		s.AddNodes(t, rig.Node(fmt.Sprint("metal-", i), pvetest.UUID(5000+i)))
	}
	return s
}

func (s *changingStack) anyWorker() string { return fmt.Sprint("worker-", 1+s.random.IntN(3)) }

// changes has each kind of change. They choose their objects at random.
func (s *changingStack) changes(t *testing.T) []func() {
	t.Helper()
	patchNode := func(patch string, subresource ...string) {
		_, err := s.CoreV1().Nodes().Patch(t.Context(), s.anyWorker(), types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
		rig.Must(t, err)
	}
	addPod := func() {
		s.made++
		pod := rig.Pod(fmt.Sprint("pod-", s.made), s.anyWorker(), fmt.Sprintf("cpu=%dm", 100+s.random.IntN(2000)))
		pod.Status.Phase = corev1.PodRunning
		s.AddPods(t, pod)
		s.pods = append(s.pods, pod.Name)
	}
	return []func(){
		addPod,
		func() {
			addPod()
			rig.Must(t, s.CoreV1().Pods("default").Delete(t.Context(), s.pods[0], *metav1.NewDeleteOptions(0)))
			s.pods = s.pods[1:]
		},
		func() {
			patchNode(fmt.Sprintf(`{"spec": {"taints": [{"key": "t%d", "effect": "NoSchedule"}]}}`, s.random.IntN(100)))
		},
		func() {
			patchNode(fmt.Sprintf(`{"status": {"allocatable": {"cpu": "%dm"}}}`, 1000+s.random.IntN(7000)), "status")
		},
		func() {
			status := []string{"True", "False", "Unknown"}[s.random.IntN(3)]
			patchNode(fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, status), "status")
		},
		func() {
			nodes, err := s.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{Limit: 100})
			rig.Must(t, err)
			rig.Must(t, s.CoreV1().Nodes().Delete(t.Context(), nodes.Items[s.random.IntN(100)].Name, metav1.DeleteOptions{}))
		},
		func() {
			s.proxmox.Guest(111 + s.random.IntN(3)).Host = s.proxmox.Hosts[s.random.IntN(3)].Name
			s.proxmox.Write(t, s.proxmoxDir)
		},
	}
}

// shown returns the plan and the series of an exporter, without what depends on its clock or on its age.
func shown(t *testing.T, e *rig.Exporter) []string {
	t.Helper()
	// The plan comes first, since asking for it renews the verdicts of a small stack.
	plan, err := rig.Get(t.Context(), e.URL+"/api/v1/plan")
	rig.Must(t, err)
	series, err := rig.Get(t.Context(), e.URL+"/metrics")
	rig.Must(t, err)
	own := regexp.MustCompile(`^  "time":|^pvestack_(config_last_reload_success_timestamp|scrape_collector_duration|` +
		`simulation_timestamp|source_errors_total|source_last_success_timestamp)`)
	return slices.DeleteFunc(strings.Split(plan+series, "\n"), own.MatchString)
}

func TestARunningExporterShowsWhatAFreshOneDoes(t *testing.T) {
	t.Parallel()
	s := newChangingStack(t)
	flags := []string{s.Flag(), "--proxmox.dir=" + s.proxmoxDir, "--proxmox.max-sample-age=0s", "--web.disable-exporter-metrics"}
	running := rig.StartExporter(t, flags...)
	running.Await(t, soon, `placement_info{node="worker-1",pve_host="pve1"} 1`)

	changes := slices.Repeat(s.changes(t), 2)
	s.random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	for i, change := range changes {
		running.Scrape(t) // a family is kept from its second scrape without a change
		change()
		fresh := rig.StartExporter(t, flags...)
		rig.Eventually(t, soon, func() error {
			if difference := cmp.Diff(shown(t, fresh), shown(t, running)); difference != "" {
				return fmt.Errorf("after change %d (-fresh +running):\n%s", i, difference)
			}
			return nil
		})
		fresh.Stop(syscall.SIGTERM)
	}
}

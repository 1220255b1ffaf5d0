package maintenance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// web has a budget and an emptyDir, and db one pod, whose volume is on pve1.
const workloads = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.invalid/app, resources: {requests: {cpu: 1}}}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: db}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: csi.proxmox.sinextra.dev, volumeHandle: lab/pve1/local-zfs/vm-9999-pvc-db}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [pve1]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: db}
spec: {volumeName: db, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: example.invalid/app}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: db}}]
`

// proxmoxCluster has, on pve1, a guest of each kind: a VM that migrates, one of HA in a backup, a container of HA that
// does not come back by itself, a worker with a local disk, and one with a device that does not start at boot.
func proxmoxCluster() *pvetest.Cluster {
	c := pvetest.Small()
	c.Replications = nil
	c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
	c.Storages = append(c.Storages, pvetest.Storage{Name: "local-zfs", Kind: "zfspool", Content: "images", Total: 1000 * pvetest.GiB})
	for vmid := 111; vmid <= 113; vmid++ {
		c.Guest(vmid).Config = map[string]string{"scsi0": localDisk(vmid)}
	}
	c.Guests = append(c.Guests, withDevice(204, "zigbee"), pvetest.Guest{
		VMID: 205, Kind: "lxc", Name: "wiki", Host: "pve1", CPUs: 1, Memory: pvetest.GiB,
		HA: "started", HAConfig: map[string]string{"failback": "0"},
	})
	return c
}

// withDevice returns a VM that cannot leave pve1.
func withDevice(vmid int, name string) pvetest.Guest {
	return pvetest.Guest{
		VMID: vmid, Name: name, Host: "pve1", CPUs: 1, Memory: pvetest.GiB, UUID: pvetest.UUID(vmid),
		Config: map[string]string{"usb0": "host=10c4:ea60"},
	}
}

func startKubernetes(t *testing.T) (*rig.Kubernetes, *rig.Kubelet) {
	t.Helper()
	k := rig.StartKubernetes(t)
	for i := 1; i <= 3; i++ {
		worker := rig.Node(fmt.Sprint("worker", i), pvetest.UUID(110+i))
		worker.Labels["topology.kubernetes.io/zone"] = fmt.Sprint("pve", i)
		k.AddNodes(t, worker, rig.Node(fmt.Sprint("cp", i), pvetest.UUID(100+i), "control-plane"))
	}
	k.Kubectl(t, "", "taint", "nodes", "cp1", "cp2", "cp3", "node-role.kubernetes.io/control-plane:NoSchedule")
	kubelet := k.StartKubelet(t)
	k.StartControllerManager(t)
	k.StartScheduler(t)
	k.Kubectl(t, workloads, "create", "-f", "-")
	return k, kubelet
}

// stack is the hosts, and Kubernetes on them if the test has that.
type stack struct {
	*hosts
	kubernetes *rig.Kubernetes
	flags      []string
	before     string      // its state at the start
	running    *os.Process // the script that was last started
}

func startProxmox(t *testing.T, c *pvetest.Cluster) *stack {
	t.Helper()
	s := &stack{hosts: startHosts(t, c)}
	s.flags = s.server.Flags("pve1", "pve2", "pve3")
	s.locked(func() { s.before = s.describe() })
	return s
}

func startStack(t *testing.T, c *pvetest.Cluster) *stack {
	t.Helper()
	s := startProxmox(t, c)
	s.kubernetes, s.kubelet = startKubernetes(t)
	s.flags = append(s.flags, s.kubernetes.Flag())
	s.before += s.settledNodes()
	return s
}

func (s *stack) settledNodes() string {
	if s.kubernetes == nil {
		return ""
	}
	kubectl := func(args ...string) string { return s.kubernetes.Kubectl(s.t, "", args...) }
	kubectl("wait", "--timeout=2m", "--for=jsonpath={.status.currentHealthy}=4", "poddisruptionbudget/web")
	kubectl("wait", "--timeout=2m", "--for=jsonpath={.status.readyReplicas}=1", "statefulset/db")
	return kubectl("get", "nodes", "-o=custom-columns=:.metadata.name,:.spec.unschedulable,:.status.conditions[?(@.type=='Ready')].status")
}

// wantAsBefore checks that the stack is as it began, and which hosts have rebooted. It returns all that has happened.
func (s *stack) wantAsBefore(rebooted ...string) []string {
	s.t.Helper()
	if after := s.settledState() + s.settledNodes(); after != s.before {
		s.t.Fatalf("the stack has changed. Before:\n%s\nAfter:\n%s", s.before, after)
	}
	history := s.takeHistory()
	if got := only("reboot", history); !slices.Equal(got, rebooted) {
		s.t.Fatalf("%v have rebooted, want %v", got, rebooted)
	}
	return history
}

// only returns the subjects of one kind of event.
func only(what string, history []string) []string {
	var subjects []string
	for _, event := range history {
		if subject, ok := strings.CutPrefix(event, what+" "); ok {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func (s *stack) plan(flags ...string) string {
	s.t.Helper()
	return rig.Output(s.t, exec.Command(rig.Binary(s.t), slices.Concat([]string{"plan"}, s.flags, flags)...))
}

// script is the path of a plan's script.
type script string

func (s *stack) script(flags ...string) script {
	s.t.Helper()
	return script(rig.WriteFile(s.t, "plan.sh", s.plan(append(flags, "--output=script")...)))
}

// run is a run of a script. Its output is in a file, since a pipe would stay open for as long as any orphan runs.
type run struct {
	*exec.Cmd
	t      *testing.T
	output *os.File
}

func (s *stack) start(path script, args ...string) *run {
	s.t.Helper()
	output, err := os.Create(filepath.Join(s.t.TempDir(), "output"))
	rig.Must(s.t, err)
	r := &run{Cmd: exec.Command("sh", append([]string{string(path)}, args...)...), t: s.t, output: output}
	r.Env = s.env
	r.Stdout, r.Stderr = output, output
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.locked(func() {
		err = r.Start()
		s.running = r.Process
	})
	rig.Must(s.t, err)
	s.t.Cleanup(func() {
		_ = syscall.Kill(-r.Process.Pid, syscall.SIGKILL) // its group may have no process left
		rig.Must(s.t, output.Close())
	})
	return r
}

// end waits for the script, and returns its exit status, -1 after a signal, and what it has printed.
func (r *run) end() (int, string) {
	r.t.Helper()
	limit := time.AfterFunc(rig.MaxRunTime, func() { _ = r.Process.Kill() }) // it may have just ended
	_ = r.Wait()                                                             // the status says how it ended
	output, err := os.ReadFile(r.output.Name())
	rig.Must(r.t, err)
	if !limit.Stop() {
		r.t.Fatalf("the script has not ended within %v:\n%s", rig.MaxRunTime, output)
	}
	return r.ProcessState.ExitCode(), string(output)
}

// want waits for the script, and checks its exit status and that it has printed each text.
func (r *run) want(status int, texts ...string) string {
	r.t.Helper()
	got, output := r.end()
	oneLine := strings.Join(strings.Fields(output), " ")
	if got != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(oneLine, text) }) {
		r.t.Fatalf("want status %d and %q, got %d and:\n%s", status, texts, got, output)
	}
	return output
}

// lastEvent returns the last line of the first round's journal, such as "begun 3 migrate 120".
func (s *stack) lastEvent() string {
	journals, _ := filepath.Glob(filepath.Join(s.dir, "laptop/.local/state/pvestack_exporter/*/events")) // the pattern is valid
	if len(journals) == 0 {
		return ""
	}
	events, _ := os.ReadFile(journals[0]) // one that cannot be read has no event
	lines := strings.Split(strings.TrimSpace(string(events)), "\n")
	return lines[len(lines)-1]
}

// forgetJournals leaves lastEvent only the journal of the next script.
func (s *stack) forgetJournals() {
	rig.Must(s.t, os.RemoveAll(filepath.Join(s.dir, "laptop/.local")))
}

// once does something when a command that starts with the text is next run, before the command takes effect.
func (s *stack) once(text string, do func()) {
	s.locked(func() {
		s.onCommand = func(command string) {
			if strings.HasPrefix(command, text) {
				s.onCommand = nil
				do()
			}
		}
	})
}

// signal sends a signal to the script that was last started. The commands that it has started on hosts go on.
func (s *stack) signal(signal syscall.Signal) {
	s.orphanSessions()
	if err := s.running.Signal(signal); err != nil {
		s.t.Error(err)
	}
}

// holdAt keeps the next command that starts with the text from ending, until release is called.
func (s *stack) holdAt(text string) (reached <-chan struct{}, release func()) {
	hasBegun := make(chan struct{})
	held, release := context.WithCancel(s.t.Context())
	s.once(text, func() {
		s.hold = held.Done()
		close(hasBegun)
	})
	return hasBegun, release
}

package maintenance

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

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
  csi: {driver: csi.proxmox.sinextra.dev, volumeHandle: db}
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

// proxmoxCluster has, on pve1, a VM of each kind: one that migrates, one of HA in a
// backup, a worker with a local disk, and one with a device that does not start at boot.
func proxmoxCluster() *pvetest.Cluster {
	c := pvetest.Small()
	c.Replications, c.Health.Ceph = nil, pvetest.NewCeph("pve1", "pve2", "pve3")
	c.Storages = append(c.Storages, pvetest.Storage{Name: "local-zfs", Kind: "zfspool", Content: "images", Total: 1000 * pvetest.GiB})
	for vmid := 111; vmid <= 113; vmid++ {
		c.Guest(vmid).Config = map[string]string{"scsi0": localDisk(vmid)}
	}
	c.Guests = append(c.Guests, pvetest.Guest{
		VMID: 204, Name: "zigbee", Host: "pve1", CPUs: 1, Memory: pvetest.GiB, UUID: pvetest.UUID(204), Config: map[string]string{"usb0": "host=10c4:ea60"},
	})
	return c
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

// step is one item of the checklist, as a reader would copy it.
type step struct{ host, command string }

var stepForm = regexp.MustCompile(`(?m)^\[ \] +\d+\. (?:Anywhere|On (\S+)): .*\n(?: {8}\S.*\n)*((?:.+\n)+)`)

func TestFollowingAPlanRebootsHostsAndLeavesTheStackAsItWas(t *testing.T) {
	k, kubelet := startKubernetes(t)
	server := pvetest.NewServer(t, proxmoxCluster())
	hosts := startHosts(t, server, kubelet)
	state := func() (text string) {
		server.Update(func(s *pvetest.State) {
			for _, g := range s.Guests {
				text += fmt.Sprintln(g.VMID, g.Host, g.State)
			}
			for _, h := range s.Hosts {
				text += fmt.Sprintln(h.Name, h.Offline, h.Maintenance, slices.Contains(s.Health.Ceph.NoOutHosts, h.Name))
			}
		})
		return text + k.Kubectl(t, "", "get", "nodes", "-o=custom-columns=:.metadata.name,:.spec.unschedulable,:.status.conditions[?(@.type=='Ready')].status")
	}
	awaitWorkloads := func() {
		k.Kubectl(t, "", "wait", "--timeout=5m", "--for=jsonpath={.status.currentHealthy}=4", "poddisruptionbudget/web")
		k.Kubectl(t, "", "wait", "--timeout=5m", "--for=jsonpath={.status.readyReplicas}=1", "statefulset/db")
	}
	awaitWorkloads()
	before, flags := state(), append(server.Flags("pve1", "pve2", "pve3"), k.Flag())

	if out, err := exec.Command(rig.Binary(t), append(flags, "report", "--host=pve1")...).CombinedOutput(); err == nil {
		t.Fatalf("pve1 should not be able to go unprepared:\n%s", out)
	}
	plan := rig.Output(t, exec.Command(rig.Binary(t), append(flags, "plan", "--strict", "--host=pve1", "--host=pve2")...))
	t.Log(plan)
	var steps []step
	for _, match := range stepForm.FindAllStringSubmatch(plan, -1) {
		steps = append(steps, step{match[1], match[2]})
	}
	if len(steps) != strings.Count(plan, "[ ]") {
		t.Fatalf("only %d steps have the form of one", len(steps))
	}

	gates := 0
	for _, s := range steps {
		cmd := exec.Command("sh", "-c", s.command)
		cmd.Dir, cmd.Env = t.TempDir(), slices.Concat(hosts.env, []string{hostVariable + "=" + s.host})
		out := rig.Output(t, cmd)
		if first, _, _ := strings.Cut(out, "\n"); strings.HasPrefix(first, "Can ") {
			gates++
			if !strings.HasSuffix(first, "rebooted now? Yes.") {
				t.Errorf("want a plain yes at the gate, got:\n%s", out)
			}
		}
	}
	awaitWorkloads()
	if after := state(); after != before || gates != 2 || !slices.Equal(hosts.rebooted, []string{"pve1", "pve2"}) {
		t.Errorf("%d gates, and %v rebooted. Before:\n%s\nAfter:\n%s", gates, hosts.rebooted, before, after)
	}
}

package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// healthyLab is pvetest.Small with nothing to alert on.
func healthyLab() *pvetest.Cluster {
	c := pvetest.Small()
	c.BackupJobs, c.Guest(200).Lock = []pvetest.BackupJob{{All: true}}, ""
	for i := 1; i <= 3; i++ {
		c.Guest(100 + i).Memory = 16 * pvetest.GiB // what its node advertises
	}
	return c
}

// dump describes a Kubernetes cluster as kubectl would save it.
type dump struct {
	nodes map[string]*corev1.Node
	pods  []*corev1.Pod
	rest  string // YAML documents
}

// healthyProd has the nodes control-N and worker-N in lab's guests cpN and workerN, on host pveN.
func healthyProd() *dump {
	d := &dump{nodes: map[string]*corev1.Node{}}
	for i := 1; i <= 3; i++ {
		control := rig.Node(fmt.Sprint("control-", i), pvetest.UUID(100+i), "control-plane")
		control.Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
		worker := rig.Node(fmt.Sprint("worker-", i), pvetest.UUID(110+i))
		d.nodes[control.Name], d.nodes[worker.Name] = control, worker
		d.pods = append(d.pods, rig.Pod(fmt.Sprint("web-", i), worker.Name, "cpu=1 memory=1Gi"))
	}
	return d
}

func (d *dump) setNotReady(names ...string) {
	for _, name := range names {
		d.nodes[name].Status.Conditions[0].Status = corev1.ConditionUnknown
	}
}

// write replaces the file in one step, so that no scrape sees half of it.
func (d *dump) write(t *testing.T, path string) {
	t.Helper()
	var text strings.Builder
	add := func(object any) {
		data, err := json.Marshal(object)
		rig.Must(t, err)
		fmt.Fprintf(&text, "---\n%s\n", data)
	}
	for _, node := range d.nodes {
		node.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}
		add(node)
	}
	for _, pod := range d.pods {
		pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
		add(pod)
	}
	rig.Must(t, os.WriteFile(path+".new", []byte(text.String()+d.rest), 0o600))
	rig.Must(t, os.Rename(path+".new", path))
}

// troubledLab has a cause for most alerts on hosts and guests.
func troubledLab() *pvetest.Cluster {
	c := healthyLab()
	c.Hosts = append(c.Hosts, pvetest.Host{Name: "pve4", Offline: true, Silent: true, HAState: "fence"})
	c.Guests = append(c.Guests, pvetest.Guest{VMID: 400, Name: "mail", Host: "pve4", HA: "started", HAState: "fence"})
	c.Host("pve3").Pressure = 50
	c.Guest(102).Host = "pve1"
	c.Guest(112).Balloon = 4 * pvetest.GiB
	c.Guest(201).State = "stopped"
	c.BackupJobs[0].Exclude = "112"
	c.Nightly(4, 3, 111)
	c.Guest(202).Lock, c.Backups.StaleLocks = "backup", true
	c.Replications[0].Failures = 3
	c.Replications = append(c.Replications, pvetest.Replication{VMID: 201, Target: "pve3", LastSync: c.Replications[0].LastSync, Stalled: true})
	troubleHealth(c)
	c.Storages[0].InactiveOn = []string{"pve3"}
	c.Storages[1].Used = 3800 * pvetest.GiB
	return c
}

// troubledProd has a cause for each alert on nodes and game servers. Later, its counters have moved.
func troubledProd(later bool) *dump {
	d := healthyProd()
	d.nodes["metal"] = rig.Node("metal", "")
	d.setNotReady("metal")
	d.nodes["worker-1"].Status.Allocatable["example.com/gpu"] = rig.Resources("gpu=4")["gpu"]
	d.pods = append(d.pods, rig.Pod("waiting", "", "cpu=64 memory=1Gi"), rig.Pod("arena-0", "worker-2", "cpu=6500m memory=1Gi"))
	batch := rig.Pod("batch", "worker-3", "cpu=3500m") // more than any other node has free
	batch.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "batch", Controller: new(true)}}
	d.pods = append(d.pods, batch)
	for _, name := range []string{"render-0", "render-1"} {
		pod := rig.Pod(name, "worker-1", "cpu=2 example.com/gpu=1")
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "StatefulSet", Name: "render", Controller: new(true)}}
		d.pods = append(d.pods, pod)
	}
	kills, state := 1, "Ready"
	if later {
		kills, state = 3, "Crash"
		d.rest = rig.GameServer("arena-2", "arena", "Creating", "None")
	}
	d.rest += rig.GameServerSet("arena", 3, 1) + rig.GameServer("arena-0", "arena", "Ready", "Allocated") + rig.GameServer("arena-1", "arena", state, "None")
	d.rest += rig.AgonesFleet("duel", 2) + rig.AgonesServer("duel-0", "duel", "worker-2", "Allocated", "counters: {players: {count: 5}}")
	d.rest += fmt.Sprintf(`---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: worker-2}
usage: {cpu: "2", memory: 4Gi}
---
apiVersion: v1
kind: Event
metadata: {name: oom, namespace: default}
involvedObject: {kind: Node, name: worker-2}
reason: SystemOOM
type: Warning
count: %d
`, kills)
	return d
}

// otherClusters returns the config entries of Proxmox clusters with the faults
// that would hide lab's. They reuse its host names and VMIDs.
func otherClusters(t *testing.T) string {
	t.Helper()
	host := func(name string) pvetest.Host {
		return pvetest.Host{Name: name, CPUs: 4, CPU: 0.5, Memory: 32 * pvetest.GiB, MemoryUsed: 24 * pvetest.GiB}
	}
	pair := pvetest.Cluster{
		Name: "pair", Hosts: []pvetest.Host{host("pve1"), host("pve2")},
		Guests: []pvetest.Guest{{VMID: 112, Name: "big", Host: "pve1", CPUs: 2, Memory: 20 * pvetest.GiB, HA: "started"}},
	}
	split := pvetest.Cluster{Name: "split", NoQuorum: true, Hosts: []pvetest.Host{{Name: "pve1", Silent: true}, {Name: "pve2", Offline: true, Silent: true}}}
	// Only the API tells of a QDevice that is not connected.
	rest := pvetest.NewServer(t, &pvetest.Cluster{
		Name: "rest", QDevice: "Connect failed", HA: pvetest.HA{Disarmed: "freeze"},
		Hosts: []pvetest.Host{host("pve1"), host("pve2"), host("pve3"), {Name: "pve4", Offline: true, Silent: true, HAState: "maintenance"}},
		Guests: []pvetest.Guest{
			{VMID: 112, Name: "small", Host: "pve1", CPUs: 1, Memory: pvetest.GiB, HA: "started"},
			{VMID: 113, Name: "frozen", Host: "pve2", CPUs: 1, Memory: 40 * pvetest.GiB, State: "io-error"},
		},
	})
	// HA would send big to pve1, which has no room, and cannot start gpu anywhere else.
	uneven := pvetest.Cluster{
		Name: "uneven", Hosts: []pvetest.Host{host("pve1"), host("pve2"), host("pve3")},
		Guests: []pvetest.Guest{
			{VMID: 112, Name: "big", Host: "pve2", CPUs: 1, Memory: 12 * pvetest.GiB, HA: "started"},
			{VMID: 113, Name: "gpu", Host: "pve3", CPUs: 1, Memory: pvetest.GiB, HA: "started", Config: map[string]string{"hostpci0": "0000:01:00"}},
		},
	}
	dir := t.TempDir()
	uneven.Write(t, filepath.Join(dir, "uneven"))
	pair.Write(t, filepath.Join(dir, "pair"))
	split.Write(t, filepath.Join(dir, "split"))
	rig.Must(t, os.Mkdir(filepath.Join(dir, "pair", "jobs.cfg"), 0o700)) // takes the part backup down
	var entries strings.Builder
	for _, name := range []string{"pair", "split", "uneven", "gone"} {
		fmt.Fprintf(&entries, "  - {name: %s, dir: %q, max_sample_age: 0s}\n", name, filepath.Join(dir, name))
	}
	fmt.Fprintf(&entries, "  - {name: rest, urls: %q, token_file: %q, ca_file: %q}\n", rest.URL("pve1"), rest.TokenFile, rest.CAFile)
	return entries.String()
}

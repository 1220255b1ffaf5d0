package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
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

func (d *dump) addCondition(node string, condition corev1.NodeConditionType) {
	status := &d.nodes[node].Status
	status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: condition, Status: corev1.ConditionTrue})
}

// addVolumeOn adds the Longhorn volume of claim invoices, with a replica on each of the nodes.
func (d *dump) addVolumeOn(nodes ...string) {
	d.rest += fmt.Sprintf(`---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: invoices, namespace: default, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {accessModes: [ReadWriteOnce], volumeName: pvc-invoices}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-invoices}
spec: {accessModes: [ReadWriteOnce], csi: {driver: driver.longhorn.io, volumeHandle: pvc-invoices}}
---
apiVersion: longhorn.io/v1beta2
kind: Volume
metadata: {name: pvc-invoices, namespace: longhorn-system}
spec: {numberOfReplicas: %d}
status: {state: detached, kubernetesStatus: {namespace: default, pvcName: invoices}}
---
apiVersion: longhorn.io/v1beta2
kind: Setting
metadata: {name: node-drain-policy, namespace: longhorn-system}
value: block-if-contains-last-replica
`, len(nodes))
	for _, node := range nodes {
		d.rest += fmt.Sprintf(`---
apiVersion: longhorn.io/v1beta2
kind: Replica
metadata: {name: invoices-on-%s, namespace: longhorn-system}
spec: {volumeName: pvc-invoices, nodeID: %[1]s, active: true, healthyAt: "2026-01-05T10:00:00Z"}
`, node)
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

// serveTroubledLab hides the hosts' reports from the token, so that the exporter cannot tell whether there is a QDevice.
func serveTroubledLab(t *testing.T, backups *pbstest.Server) *pvetest.Server {
	t.Helper()
	server := pvetest.NewServer(t, troubledLab(backups))
	server.Update(func(s *pvetest.State) {
		s.Fault = refuse("/report", http.StatusForbidden, "Permission check failed (/, Sys.Audit)")
	})
	return server
}

// troubledLab has a cause for most alerts on hosts and guests.
func troubledLab(backups *pbstest.Server) *pvetest.Cluster {
	c := healthyLab()
	backups.Attach(c, "lab")
	c.Hosts = append(c.Hosts, pvetest.Host{Name: "pve4", Offline: true, Silent: true, HAState: "fence"})
	c.Guests = append(c.Guests, pvetest.Guest{VMID: 400, Name: "mail", Host: "pve4", HA: "started", HAState: "fence"})
	c.Guests = append(c.Guests, pvetest.Guest{
		VMID: 203, Kind: "lxc", Name: "cache", Host: "pve1", CPUs: 1, CPU: 0.75, Memory: pvetest.GiB, MemoryUsed: pvetest.GiB,
		Pressure: 70, DiskFull: 0.9375,
	})
	c.Host("pve3").Pressure = 50
	c.Guest(102).Host = "pve1"
	c.Guest(112).Balloon = 4 * pvetest.GiB
	c.Guest(201).State = "stopped"
	c.BackupJobs[0].Exclude = "112"
	c.BackupJobs = append(c.BackupJobs, pvetest.BackupJob{VMIDs: "111,200", Storage: "nas"})
	c.NightlyTo("nas", 4, 3, 111)
	c.Guest(200).Tags = "127.0.0.1" // the backup server's address
	c.Guest(202).Lock, c.Backups.StaleLocks = "backup", true
	c.Replications[0].Failures = 3
	c.Replications = append(c.Replications, pvetest.Replication{VMID: 201, Target: "pve3", LastSync: c.Replications[0].LastSync, Stalled: true})
	troubleHealth(c)
	c.Storages[0].InactiveOn = []string{"pve3"}
	c.Storages[1].Used = 3800 * pvetest.GiB
	return c
}

// troubledProd has a cause for each alert on nodes and game servers. In its second stage, its
// counters have moved and a server is starting. In the third, that server is Ready.
func troubledProd(stage int) *dump {
	d := healthyProd()
	d.nodes["metal"] = rig.Node("metal", "")
	d.setNotReady("metal")
	d.addCondition("control-3", corev1.NodeDiskPressure)
	d.nodes["control-3"].Labels[corev1.LabelTopologyZone] = "pve1"
	d.nodes["worker-1"].CreationTimestamp = metav1.Unix(1_700_000_000, 0)
	d.nodes["worker-1"].Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.111"}}
	d.nodes["worker-1"].Status.Images = []corev1.ContainerImage{{Names: []string{"example.invalid/app"}, SizeBytes: 1 << 20}}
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
	if stage > 1 {
		kills, state = 3, "Crash"
		d.rest = fmt.Sprintf(`---
apiVersion: game.kruise.io/v1alpha1
kind: GameServer
metadata: {name: arena-2, namespace: default, creationTimestamp: %q, labels: {game.kruise.io/owner-gss: arena}}
spec: {opsState: Allocated}
status: {currentState: %s, networkStatus: {currentNetworkState: %[2]s}}
`, time.Now().Add(-400*time.Second).Format(time.RFC3339), map[int]string{2: "NotReady", 3: "Ready"}[stage])
	}
	d.rest += rig.GameServerSet("arena", 3, 1) + rig.GameServer("arena-0", "arena", "Ready", "Allocated") + rig.GameServer("arena-1", "arena", state, "None")
	d.addVolumeOn("control-1", "worker-1")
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

// otherSources returns the config entries of Proxmox clusters with the faults that would hide
// lab's. They reuse its host names and VMIDs. It ends in the list of Kubernetes clusters.
func otherSources(t *testing.T, backups *pbstest.Server) string {
	t.Helper()
	host := func(name string) pvetest.Host {
		return pvetest.Host{Name: name, CPUs: 4, CPU: 0.5, Memory: 32 * pvetest.GiB, MemoryUsed: 24 * pvetest.GiB}
	}
	pair := pvetest.Cluster{
		Name: "pair", Hosts: []pvetest.Host{host("pve1"), host("pve2")},
		Guests: []pvetest.Guest{{VMID: 112, Name: "big", Host: "pve1", CPUs: 2, Memory: 20 * pvetest.GiB, HA: "started"}},
	}
	split := pvetest.Cluster{Name: "split", NoQuorum: true, Hosts: []pvetest.Host{{Name: "pve1", Silent: true}, {Name: "pve2", Offline: true, Silent: true}}}
	full := host("pve3")
	full.MemoryUsed = 31 * pvetest.GiB
	// Only the API tells of a QDevice that is not connected.
	rest := pvetest.NewServer(t, &pvetest.Cluster{
		Name: "rest", QDevice: "Connect failed", HA: pvetest.HA{Disarmed: "freeze"},
		Hosts: []pvetest.Host{host("pve1"), host("pve2"), full, {Name: "pve4", Offline: true, Silent: true, HAState: "maintenance"}},
		Guests: []pvetest.Guest{
			{VMID: 112, Name: "small", Host: "pve1", CPUs: 1, Memory: pvetest.GiB, HA: "started"},
			{VMID: 113, Name: "frozen", Host: "pve2", CPUs: 1, Memory: 40 * pvetest.GiB, State: "io-error", UUID: pvetest.UUID(999)},
		},
	})
	rest.Update(func(s *pvetest.State) {
		s.BackupJobs = []pvetest.BackupJob{{All: true, Storage: "pbs"}}
		s.Storages = []pvetest.Storage{backups.Storage("pbs", "lab")} // lab's namespace
		last := s.Nightly(2, 0)
		s.Backups.Tasks = append(s.Backups.Tasks, pvetest.Task{Host: "pve1", Start: last + 300, Guests: []int{112, 113}, NoLog: true})
		s.Fault = func(endpoint string, w http.ResponseWriter, r *http.Request) bool {
			return unreachable("/nodes/pve3/disks/zfs")(endpoint, w, r) || failCacheDevice(endpoint, w, r)
		}
	})
	// HA would send big to pve1, which has no room, and cannot start gpu anywhere else.
	uneven := pvetest.Cluster{
		Name: "uneven", Hosts: []pvetest.Host{host("pve1"), host("pve2"), host("pve3")},
		Guests: []pvetest.Guest{
			{VMID: 112, Name: "big", Host: "pve2", CPUs: 1, Memory: 12 * pvetest.GiB, HA: "started"},
			{VMID: 113, Name: "gpu", Host: "pve3", CPUs: 1, Memory: pvetest.GiB, HA: "started", Config: map[string]string{"hostpci0": "0000:01:00"}},
		},
	}
	onPVE1 := map[string]string{"server": "192.0.2.1"}
	uneven.Storages = []pvetest.Storage{
		{Name: "share", Kind: "nfs", Content: "images", Shared: true, Total: 100 * pvetest.GiB, Used: pvetest.GiB, Config: onPVE1},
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

	// Its node is Ready in rest's frozen guest.
	ghost := rig.Node("ghost", pvetest.UUID(999))
	edge := dump{nodes: map[string]*corev1.Node{ghost.Name: ghost}, pods: []*corev1.Pod{rig.Pod("waiting", "", "cpu=64")}}
	edge.write(t, filepath.Join(dir, "edge.yaml"))
	dead := pbstest.NewServer(t, &pbstest.State{Fault: unavailable})
	entries.WriteString("pbs:\n" + backupServerEntry("vault", backups) + backupServerEntry("dead", dead))
	fmt.Fprintf(&entries, "kubernetes:\n  - {name: edge, dumps: %q}\n", filepath.Join(dir, "edge.yaml"))
	return entries.String()
}

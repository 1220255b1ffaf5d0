package advice_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

const gib = pvetest.GiB

func noon() time.Time { return time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC) }

// lab is a stack that a test puts together. Each guest uses all its memory, and a host needs none for itself.
type lab struct {
	*pvetest.Cluster
	nodes   []*kube.NodeRecord
	pods    map[string][]*kube.Pod // by node
	budgets map[kube.Key]*kube.Budget
}

// newLab returns hosts named a, b, c and so on, with so many GiB each.
func newLab(sizes ...int64) *lab {
	l := &lab{pods: map[string][]*kube.Pod{}, budgets: map[kube.Key]*kube.Budget{}}
	l.Cluster = &pvetest.Cluster{Name: "lab", Time: noon().Unix(), Storages: []pvetest.Storage{
		{Name: "local-lvm", Kind: "lvmthin", Content: "images,rootdir", Total: 4000 * gib},
		{Name: "san", Kind: "lvm", Content: "images,rootdir", Shared: true, Total: 4000 * gib},
	}}
	for i, size := range sizes {
		l.Hosts = append(l.Hosts, pvetest.Host{Name: hostName(i), CPUs: 16, Memory: size * gib})
	}
	return l
}

func hostName(i int) string { return strings.Repeat("z", i/25) + string(rune('a'+i%25)) }

// guest adds a running VM on shared storage, with the next VMID from 101. The result holds until the next is added.
func (l *lab) guest(name, host string, size int64) *pvetest.Guest {
	vmid := 101 + len(l.Guests)
	l.Guests = append(l.Guests, pvetest.Guest{
		VMID: vmid, Name: name, Host: host, CPUs: 2, Memory: size * gib, MemoryUsed: size * gib, UUID: pvetest.UUID(vmid),
		Config: map[string]string{"scsi0": fmt.Sprintf("san:vm-%d-disk-0,size=32G", vmid)},
	})
	l.Host(host).MemoryUsed += size * gib
	return l.Guest(vmid)
}

// node adds a guest that is a node. One whose name starts with cp is a member of the control plane.
func (l *lab) node(name, host string, size int64) *pvetest.Guest {
	g := l.guest(name, host, size)
	room := kube.Resources{{Name: kube.CPU, Value: 64_000}, {Name: kube.Memory, Value: float64(g.Memory)}, {Name: kube.Pods, Value: 250}}
	record := &kube.NodeRecord{Name: name, Capacity: room, Allocatable: room, Conditions: []kube.Condition{{Type: "Ready", Status: "true"}}}
	record.System.SystemUUID = g.UUID
	if strings.HasPrefix(name, "cp") {
		record.Roles = []string{"control-plane", "etcd"}
	}
	l.nodes = append(l.nodes, record)
	return g
}

func withLocalDisk(g *pvetest.Guest, size int) {
	g.Config["scsi0"] = fmt.Sprintf("local-lvm:vm-%d-disk-0,size=%dG", g.VMID, size)
}

func withDevice(g *pvetest.Guest) { g.Config["usb0"] = "host=1234:5678" }

func asContainer(g *pvetest.Guest) {
	g.Kind = "lxc"
	g.Config = map[string]string{"rootfs": fmt.Sprintf("san:vm-%d-disk-0,size=8G", g.VMID)}
}

// deploy puts one pod of a Deployment on each of the nodes.
func (l *lab) deploy(name string, nodes ...string) {
	requests := kube.Resources{{Name: kube.CPU, Value: 100}}
	pod := kube.Pod{
		Namespace: "apps", Demand: &kube.Demand{Requests: requests, SpecRequests: requests}, Ready: true, Controller: kube.ReplicaSet,
		Workload: unique.Make(kube.Workload{Namespace: "apps", Kind: "Deployment", Name: name}),
		Labels:   kube.NewLabels(map[string]string{"app": name}),
		// Admission gives every pod this.
		Constraints: &kube.Constraints{
			Tolerations: []kube.Toleration{{Key: "node.kubernetes.io/unreachable", Effect: "NoExecute", AnyValue: true, Timed: true}},
		},
	}
	for i, node := range nodes {
		pod.Name = fmt.Sprint(name, "-", i)
		pod.Node = node
		l.pods[node] = append(l.pods[node], new(pod))
	}
}

// protect gives a Deployment of so many pods a PodDisruptionBudget.
func (l *lab) protect(name string, pods, minAvailable int) {
	key := kube.Key{Namespace: "apps", Name: name}
	l.budgets[key] = &kube.Budget{
		Key: key, Selector: &kube.Selector{Requirements: []kube.Requirement{{Key: "app", Operator: kube.In, Values: []string{name}}}},
		Healthy: pods, DesiredHealthy: minAvailable, Allowed: pods - minAvailable,
	}
}

func (l *lab) snapshot(t testing.TB) *stack.Snapshot {
	t.Helper()
	pve := pmxcfs.New(pmxcfs.Folder{FS: l.Files(), Path: "pve"}, proxmox.Options{
		MaxSampleAge: time.Minute, Logger: slog.New(slog.DiscardHandler), Now: noon, Parts: outage.Parts(),
	}).Snapshot(t.Context())
	k := &kube.Snapshot{
		Name: "prod", Known: kube.Known{Nodes: true, Pods: true},
		Unscheduled: kube.NewAllocation(nil), Scheduling: kube.Scheduling{Budgets: l.budgets},
	}
	for _, name := range []string{kube.PartNodes, kube.PartPods, kube.PartBudgets} {
		k.Parts = append(k.Parts, health.Part{Name: name, Up: true})
	}
	for _, record := range l.nodes {
		k.Nodes = append(k.Nodes, kube.Node{NodeRecord: record, Allocation: kube.NewAllocation(l.pods[record.Name])})
	}
	slices.SortFunc(k.Nodes, func(a, b kube.Node) int { return cmp.Compare(a.Name, b.Name) })
	s := &stack.Snapshot{Time: noon(), Proxmox: []*proxmox.Snapshot{pve}, Kubernetes: []*kube.Snapshot{k}}
	s.Placement = placement.Place(s.Proxmox, s.Kubernetes, nil)
	return s
}

func advise(t testing.TB, snapshot *stack.Snapshot, options advice.Options) *advice.Advice {
	t.Helper()
	a, err := advice.New(t.Context(), outage.New(snapshot), options)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// movesOf writes each move as NAME>HOST.
func movesOf(a *advice.Advice) string {
	var moves []string
	for _, m := range a.Moves {
		moves = append(moves, m.Guest.Name+">"+m.To)
	}
	return strings.Join(moves, " ")
}

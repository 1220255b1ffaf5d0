package stack_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const gib = pvetest.GiB

// small returns pvetest.Small with a QDevice. Its node worker1 is in guest 111 on pve1, and has a pod of a DaemonSet and one that moves.
func small(t *testing.T) *stack.Snapshot {
	t.Helper()
	c := pvetest.Small()
	c.QDevice = "Connected"
	e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve1"))
	s := *e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
	record := &kube.NodeRecord{Name: "worker1", Zone: "pve1", Labels: kube.NewLabels(map[string]string{kube.ZoneLabel: "pve1", "disk": "ssd"})}
	record.System.SystemUUID = pvetest.UUID(111)
	pods := []*kube.Pod{{Name: "daemon", Controller: kube.DaemonSet, Demand: &kube.Demand{}}, {Name: "web", Demand: &kube.Demand{}}}
	s.Kubernetes = []*kube.Snapshot{{
		Name: "prod", Known: kube.Known{Nodes: true, Pods: true}, Nodes: []kube.Node{{NodeRecord: record, Allocation: kube.NewAllocation(pods)}},
	}}
	s.Placement = placement.Place(s.Proxmox, s.Kubernetes, nil)
	return &s
}

func with(t *testing.T, s *stack.Snapshot, changes ...stack.Change) (*stack.Snapshot, *proxmox.Cluster) {
	t.Helper()
	changed, err := s.With(changes...)
	if err != nil {
		t.Fatal(err)
	}
	return changed, changed.Proxmox[0].Cluster
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func usedGiB(c *proxmox.Cluster, host string) float64 {
	return c.Host(host).Stats.MemoryUsed.Value() / gib
}

func TestACopyInAScratchHasNothingOfTheCopyBefore(t *testing.T) {
	s := small(t)
	original := describe(s)
	var scratch stack.Scratch
	for _, change := range []stack.Change{
		stack.MoveGuest{PVECluster: s.Proxmox[0].Name, VMID: 111, To: "pve2"},
		stack.StopGuest{PVECluster: s.Proxmox[0].Name, VMID: 112},
	} {
		inScratch, err := s.WithIn(&scratch, change)
		if err != nil {
			t.Fatal(err)
		}
		alone, _ := with(t, s, change)
		want(t, "the copy", describe(inScratch), describe(alone))
		want(t, "the original", describe(s), original)
	}
}

// describe writes all that a change can touch.
func describe(s *stack.Snapshot) string {
	c, node := s.Proxmox[0].Cluster, s.Kubernetes[0].Nodes[0]
	return fmt.Sprint(c.Hosts, c.Guests, c.Storages, c.StorageConfigs, c.Replications, *c.Quorum, *c.Quorum.Device, *c.HARules,
		*node.NodeRecord, *node.Allocation, *s.Placement.Clusters[0].Nodes[0].Host.Host)
}

func TestChangesOnPaper(t *testing.T) {
	s := small(t)
	before := describe(s)
	// pve1 uses 32 GiB and pve2 48. Guest 111 has 16 and uses 8. Guest 200 has 8, and seems to use more.
	const overhead = 0.125 // of each VM on its host
	t.Run("a guest moves with its node", func(t *testing.T) {
		moved, c := with(t, s, stack.MoveGuest{PVECluster: "lab", VMID: 111, To: "pve2"})
		want(t, "its host", c.Guest(111).Host, "pve2")
		want(t, "its node's host", moved.Placement.Clusters[0].Nodes[0].Host.Host, c.Host("pve2"))
		want(t, "the old host", usedGiB(c, "pve1"), 24-overhead)
		want(t, "the new host", usedGiB(c, "pve2"), 64)
		want(t, "the Kubernetes source is shared", moved.Kubernetes[0], s.Kubernetes[0])
	})
	t.Run("its replication turns round", func(t *testing.T) {
		_, c := with(t, s, stack.MoveGuest{PVECluster: "lab", VMID: 200, To: "pve2"})
		want(t, "the target", c.Replications[0].Target, "pve1")
	})
	t.Run("a stopped guest takes no memory", func(t *testing.T) {
		_, c := with(t, s, stack.MoveGuest{PVECluster: "lab", VMID: 202, To: "pve2"})
		want(t, "the new host", usedGiB(c, "pve2"), 48)
	})
	t.Run("a guest stops, and HA lets it", func(t *testing.T) {
		stopped, c := with(t, s, stack.StopGuest{PVECluster: "lab", VMID: 111}, stack.StopGuest{PVECluster: "lab", VMID: 200})
		want(t, "its node's guest is down", stopped.Placement.Clusters[0].Nodes[0].GuestDown(), true)
		want(t, "HA manages it", c.Guest(200).HAManaged(), false)
		want(t, "the host", usedGiB(c, "pve1"), 16-overhead)
	})
	t.Run("a task ends", func(t *testing.T) {
		_, c := with(t, s, stack.EndTask{PVECluster: "lab", VMID: 200})
		want(t, "the lock", c.Guest(200).Lock, "")
	})
	t.Run("a guest is added", func(t *testing.T) {
		_, c := with(t, s, stack.AddGuest{PVECluster: "lab", Host: "pve2", MemoryBytes: 4 * gib})
		want(t, "the host", usedGiB(c, "pve2"), 52)
	})
	t.Run("a host is added", func(t *testing.T) {
		added, c := with(t, s, stack.AddHost{PVECluster: "lab", Name: "new", Like: "pve1"})
		want(t, "what is used besides the guests of pve1", usedGiB(c, "new"), 32-2-8-8-2*overhead)
		want(t, "it is usable", c.Host("new").Usable() && !c.HAAgentStopped(c.Host("new")), true)
		want(t, "the votes", c.Quorum.HostVotes(), 4)
		want(t, "it gets the QDevice's vote", c.GetsDeviceVote("new"), maybe.Yes)
		want(t, "it has nas", slices.ContainsFunc(c.Storages, func(s proxmox.Storage) bool { return s.Host == "new" && s.Name == "nas" }), true)
		want(t, "the node's host", added.Placement.Clusters[0].Nodes[0].Host.Host, c.Host("pve1"))
	})
	t.Run("a host is removed", func(t *testing.T) {
		var changes []stack.Change
		for _, vmid := range []int{102, 112, 201} {
			changes = append(changes, stack.MoveGuest{PVECluster: "lab", VMID: vmid, To: "pve3"})
		}
		removed, c := with(t, s, append(changes, stack.RemoveHost{PVECluster: "lab", Name: "pve2"})...)
		want(t, "the hosts", len(removed.Placement.Hosts), 2)
		want(t, "the votes", c.Quorum.HostVotes(), 2)
		want(t, "the QDevice's votes", c.Quorum.Device.Votes, 1)
		want(t, "the jobs that replicate to it", len(c.Replications), 0)
	})
	t.Run("a rule is added", func(t *testing.T) {
		_, c := with(t, s, stack.AddHARule{PVECluster: "lab", Rule: proxmox.HARule{ID: "apart"}})
		want(t, "the rules", len(c.HARules.Rules), 1)
	})
	t.Run("a node is drained and gets a zone", func(t *testing.T) {
		drain := stack.DrainNode{KubeCluster: "prod", Node: "worker1"}
		drained, _ := with(t, s, drain, stack.SetZone{KubeCluster: "prod", Node: "worker1", Zone: "pve2"})
		n := drained.Placement.Clusters[0].Nodes[0]
		want(t, "it is cordoned", n.Unschedulable, true)
		want(t, "it has only its daemon", len(n.Allocation.Pods) == 1 && n.Allocation.Pods[0].Name == "daemon", true)
		want(t, "its labels", n.Labels, kube.NewLabels(map[string]string{kube.ZoneLabel: "pve2", "disk": "ssd"}))
		want(t, "its zone is stale", n.ZoneStale(), maybe.Yes)
		want(t, "the Proxmox source is shared", drained.Proxmox[0], s.Proxmox[0])
	})
	for message, change := range map[string]stack.Change{
		`no Proxmox cluster "x"`: stack.StopGuest{PVECluster: "x", VMID: 111},
		"has no guest 7":         stack.MoveGuest{PVECluster: "lab", VMID: 7, To: "pve2"},
		`has no host "x"`:        stack.MoveGuest{PVECluster: "lab", VMID: 111, To: "x"},
		`a host "pve2" already`:  stack.AddHost{PVECluster: "lab", Name: "pve2", Like: "pve1"},
		"101 still runs on pve1": stack.RemoveHost{PVECluster: "lab", Name: "pve1"},
		`has no node "x"`:        stack.DrainNode{KubeCluster: "prod", Node: "x"},
	} {
		if _, err := s.With(change); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v: got %v, want %q", change, err, message)
		}
	}
	if describe(s) != before {
		t.Error("a change has reached the original snapshot")
	}
}

func TestNoChangeLeavesThePlacementAsItIs(t *testing.T) {
	e := stacktest.Start(t, demo.Config("", ""))
	s := e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
	if same, _ := with(t, s); !reflect.DeepEqual(same.Placement, s.Placement) {
		t.Error("the placement differs")
	}
}

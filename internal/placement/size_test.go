package placement

import (
	"fmt"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const gib = 1 << 30

func sized(cpus, gibs float64) func(*proxmox.Guest) {
	return func(g *proxmox.Guest) { g.Stats.CPUs, g.Stats.MemoryTotal = maybe.Of(cpus), maybe.Of(gibs*gib) }
}

func sizedNode(name, uuid, ready string, cpus, gibs float64) kube.NodeRecord {
	n := node(name, uuid, "")
	n.Conditions = []kube.Condition{{Type: "Ready", Status: ready}}
	n.Capacity = kube.Resources{{Name: kube.CPU, Value: 1000 * cpus}, {Name: kube.Memory, Value: gibs * gib}}
	return n
}

func TestANodeWaitsOnlyForTheVMsThatCouldHoldIt(t *testing.T) {
	pending := unread(proxmox.ConfigPending)
	for name, test := range map[string]struct {
		guest proxmox.Guest
		ready string
		want  Reason
	}{
		"of its size":             {vm(1, "m", "", pending, sized(8, 16)), "true", Pending},
		"just stopped":            {vm(1, "m", "", pending, sized(8, 16), stopped), "true", Pending},
		"with CPUs plugged in":    {vm(1, "m", "", pending, sized(16, 16)), "true", Pending},
		"ballooned":               {vm(1, "m", "", pending, sized(8, 64)), "true", Pending},
		"of an unknown size":      {vm(1, "m", "", pending), "true", Pending},
		"of its name":             {vm(1, "n", "", pending, sized(1, 1)), "true", Pending},
		"resized while it is off": {vm(1, "m", "", pending, sized(1, 1)), "unknown", Pending},
		"with too few CPUs":       {vm(1, "m", "", pending, sized(4, 16)), "true", NotFound},
		"with too little memory":  {vm(1, "m", "", pending, sized(8, 12)), "true", NotFound},
		"far larger":              {vm(1, "m", "", pending, sized(16, 64)), "true", NotFound},
	} {
		nodes := cluster("k", sizedNode("n", "aa", test.ready, 8, 15.6))
		got := Place([]*proxmox.Snapshot{pve("x", test.guest)}, []*kube.Snapshot{nodes}, nil).Clusters[0]
		if got.Nodes[0].Unmatched != test.want || got.Incomplete != (test.want == Pending) {
			t.Errorf("a VM %s: got %q, incomplete %t", name, outcome(got.Nodes[0]), got.Incomplete)
		}
	}
}

func TestLikely(t *testing.T) {
	pending := unread(proxmox.ConfigPending)
	tests := []struct {
		guest proxmox.Guest
		want  proxmox.Likelihood
	}{
		{vm(1, "named", "", pending, sized(2, 4)), proxmox.NamedByNode},
		{vm(2, "", "", pending, sized(2, 4)), proxmox.NoNode}, // the nodes of this size are spoken for
		{vm(3, "", "", pending, sized(8, 16)), proxmox.SizeOfNode},
		{vm(4, "", "", pending, sized(8, 16), stopped), proxmox.MayHoldNode},
		{vm(5, "", "", pending, sized(8, 64)), proxmox.MayHoldNode},
		{vm(6, "", "", pending, sized(8, 16), lxc), proxmox.NoNode},
		{vm(7, "", "", pending), proxmox.NamedByNode},
		{vm(8, "", "cc", sized(2, 4)), proxmox.NoNode},
	}
	var guests []proxmox.Guest
	for _, test := range tests {
		guests = append(guests, test.guest)
	}
	nodes := []*kube.NodeRecord{
		new(sizedNode("named", "aa", "true", 2, 3.8)), new(sizedNode("sought", "bb", "true", 8, 15.6)), new(sizedNode("placed", "cc", "true", 2, 3.8)),
	}
	likely := Likely(pve("x", guests...).Cluster, nodes, []Override{{VMID: 7}})
	for _, test := range tests {
		if got := likely(&test.guest); got != test.want {
			t.Errorf("guest %d: got %d, want %d", test.guest.VMID, got, test.want)
		}
	}
}

func BenchmarkPlace(b *testing.B) {
	for _, shape := range []struct{ name, guestName, uuid string }{
		{"plain", "vm-%s", "uuid-%s"},
		{"one-first-label", "vm.site-%s", "uuid-%s"},
		{"one-first-label-and-no-uuid", "vm.site-%s", "%.0s"},
		{"one-uuid", "vm-%s", "uuid%.0s"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var guests []proxmox.Guest
			var nodes []kube.NodeRecord
			for i := range 10_000 {
				id := fmt.Sprint(i)
				name, uuid := fmt.Sprintf(shape.guestName, id), fmt.Sprintf(shape.uuid, id)
				guests, nodes = append(guests, vm(1+i, name, uuid)), append(nodes, node(name, uuid, ""))
			}
			sources, clusters := []*proxmox.Snapshot{pve("x", guests...)}, []*kube.Snapshot{cluster("k", nodes[:5_000]...)}
			for b.Loop() {
				Place(sources, clusters, nil)
			}
		})
	}
}

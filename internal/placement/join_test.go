package placement

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func vm(vmid int, name, uuid string, changes ...func(*proxmox.Guest)) proxmox.Guest {
	g := proxmox.Guest{VMID: vmid, Kind: proxmox.QEMU, Name: name, Host: "a", State: proxmox.Running, Config: &proxmox.GuestConfig{UUID: uuid}}
	for _, change := range changes {
		change(&g)
	}
	return g
}

func stopped(g *proxmox.Guest)  { g.State = proxmox.Stopped }
func template(g *proxmox.Guest) { g.Template = true }
func lxc(g *proxmox.Guest)      { g.Kind = proxmox.LXC }
func hostDown(g *proxmox.Guest) { g.Host, g.State = "b", proxmox.Unknown }

func unread(state proxmox.ConfigState) func(*proxmox.Guest) {
	return func(g *proxmox.Guest) { g.Config, g.ConfigState = nil, state }
}

func pve(name string, guests ...proxmox.Guest) *proxmox.Snapshot {
	c := &proxmox.Cluster{Quorate: true, Guests: guests, Hosts: []proxmox.Host{{Name: "a", State: proxmox.Online}, {Name: "b", State: proxmox.Offline}}}
	c.ConfigsPending = slices.ContainsFunc(guests, func(g proxmox.Guest) bool { return g.ConfigState == proxmox.ConfigPending })
	return &proxmox.Snapshot{Name: name, Cluster: c, Last: c}
}

func down(s *proxmox.Snapshot) *proxmox.Snapshot {
	return &proxmox.Snapshot{Name: s.Name, Last: s.Last}
}

func node(name, uuid, providerID string) kube.NodeRecord {
	return kube.NodeRecord{Name: name, ProviderID: providerID, System: kube.System{SystemUUID: uuid}}
}

func cluster(name string, records ...kube.NodeRecord) *kube.Snapshot {
	s := &kube.Snapshot{Name: name, Known: kube.Known{Nodes: true}}
	for i := range records {
		s.Nodes = append(s.Nodes, kube.Node{NodeRecord: &records[i]})
	}
	return s
}

func outcome(n Node) string {
	if n.Host == nil {
		return string(n.Unmatched)
	}
	if n.Guest == nil {
		return fmt.Sprint(n.Host.Source.Name, "/", n.Host.Name, " by ", n.Method)
	}
	return fmt.Sprint(n.Host.Source.Name, "/", n.Guest.VMID, " by ", n.Method)
}

func TestJoin(t *testing.T) {
	type sources = []*proxmox.Snapshot
	pending, unreachable := unread(proxmox.ConfigPending), unread(proxmox.ConfigUnreachable)
	for _, test := range []struct {
		name     string
		node     kube.NodeRecord
		sources  sources
		override Override
		want     string
	}{
		{"override beats UUID", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa"), vm(2, "m", "bb"))}, Override{VMID: 2}, "x/2 by override"},
		{"override names its cluster", node("n", "", ""), sources{pve("x", vm(1, "", "")), pve("y", vm(1, "", ""))}, Override{PVECluster: "y", VMID: 1}, "y/1 by override"},
		{"override of a deleted guest", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa"))}, Override{VMID: 9}, "not_found"},

		{"upper-case UUID", node("n", "AA", ""), sources{pve("x", vm(1, "n", "bb"), vm(2, "m", "aa"))}, Override{}, "x/2 by uuid"},
		{"UUID in the provider ID", node("n", "", "proxmox://AA"), sources{pve("x", vm(1, "m", "aa"))}, Override{}, "x/1 by uuid"},
		{"UUID beats VMID", node("n", "aa", "proxmox://r/1"), sources{pve("x", vm(1, "", "bb"), vm(2, "", "aa"))}, Override{}, "x/2 by uuid"},
		{"template is skipped", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa", stopped, template))}, Override{}, "not_found"},
		{"restored duplicate", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa", stopped)), pve("y", vm(2, "n", "aa"))}, Override{}, "y/2 by uuid"},
		{"duplicates both run", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa"), vm(2, "m", "aa"))}, Override{}, "ambiguous"},
		{"duplicates both stopped", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa", stopped), vm(2, "m", "aa", stopped))}, Override{}, "ambiguous"},
		{"host is down", node("n", "aa", ""), sources{pve("x", vm(1, "", "aa", hostDown), vm(2, "n", "aa", stopped))}, Override{}, "x/1 by uuid"},

		{"VMID with no region", node("n", "", "proxmox:///1"), sources{pve("x", vm(1, "m", "aa"))}, Override{}, "x/1 by provider_id"},
		{"VMID in the annotation", kube.NodeRecord{Name: "n", InstanceID: "1"}, sources{pve("x", vm(1, "m", ""))}, Override{}, "x/1 by provider_id"},
		{"reused VMID", node("n", "aa", "proxmox://r/1"), sources{pve("x", vm(1, "n", "bb"))}, Override{}, "uuid_mismatch"},
		{"VMID in two clusters", node("n", "", "proxmox://x/1"), sources{pve("x", vm(1, "n", "")), pve("y", vm(1, "m", ""))}, Override{}, "ambiguous"},
		{"VMID in two, one ruled out", node("n", "aa", "proxmox://r/1"), sources{pve("x", vm(1, "", "bb")), pve("y", vm(1, "", ""))}, Override{}, "y/1 by provider_id"},

		{"LXC shows its host's UUID", node("Edge.example.org", "ff", "k3s://edge"), sources{pve("x", vm(1, "edge", "", lxc))}, Override{}, "x/1 by name"},
		{"name against a UUID", node("n", "aa", ""), sources{pve("x", vm(1, "n", "bb"))}, Override{}, "uuid_mismatch"},
		{"name twice", node("n", "", ""), sources{pve("x", vm(1, "n", ""), vm(2, "N.lan", ""))}, Override{}, "ambiguous"},
		{"stopped copy of a container", node("n", "ff", ""), sources{pve("x", vm(1, "n", "", lxc, stopped), vm(2, "n", "", lxc))}, Override{}, "x/2 by name"},
		{"the host itself", node("A.example.org", "ff", ""), sources{pve("x", vm(1, "m", "aa"))}, Override{}, "x/a by name"},
		{"a host's name in two clusters", node("a", "ff", ""), sources{pve("x"), pve("y")}, Override{}, "ambiguous"},
		{"override names a host", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa")), pve("y")}, Override{PVECluster: "y", PVEHost: "b"}, "y/b by override"},
		{"addresses are no DNS names", node("10.0.0.1", "", ""), sources{pve("x", vm(1, "10.0.0.2", ""))}, Override{}, "not_found"},
		{"bare metal", node("metal", "ff", "talos://metal/1"), sources{pve("x", vm(1, "metal-1", "aa"))}, Override{}, "not_found"},

		{"own config pending", node("n", "aa", "proxmox://r/1"), sources{pve("x", vm(1, "n", "", pending))}, Override{}, "pending"},
		{"another config pending", node("n", "aa", ""), sources{pve("x", vm(1, "n", "", lxc), vm(2, "m", "", pending))}, Override{}, "pending"},
		{"stopped match, others pending", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa", stopped), vm(2, "m", "", pending))}, Override{}, "pending"},
		{"running match, others pending", node("n", "aa", ""), sources{pve("x", vm(1, "n", "aa"), vm(2, "m", "", pending))}, Override{}, "x/1 by uuid"},
		{"host down from the start", node("n", "aa", ""), sources{pve("x", vm(1, "", "", hostDown, unreachable))}, Override{}, "host_unreachable"},
		{"stopped copy of an unread VM", node("n", "aa", ""), sources{pve("x", vm(1, "", "", hostDown, unreachable), vm(2, "n", "aa", stopped))}, Override{}, "host_unreachable"},
		{"copy without configs", node("n", "aa", ""), sources{pve("x", vm(1, "n", "", unread(proxmox.ConfigAbsent)))}, Override{}, "x/1 by name"},

		{"its cluster is down", node("n", "aa", ""), sources{down(pve("x", vm(1, "n", "aa"))), pve("y", vm(1, "n", "", lxc))}, Override{}, "host_unreachable"},
		{"another cluster is down", node("n", "", ""), sources{down(pve("x", vm(1, "m", ""))), pve("y", vm(1, "n", ""))}, Override{}, "y/1 by name"},
		{"a cluster was never read", node("n", "", ""), sources{{Name: "x"}, pve("y", vm(1, "n", ""))}, Override{}, "host_unreachable"},
	} {
		if test.override != (Override{}) {
			test.override.KubeCluster, test.override.Node = "k", "n"
		}
		p := Place(test.sources, []*kube.Snapshot{cluster("k", test.node)}, []Override{test.override})
		if got := outcome(p.Clusters[0].Nodes[0]); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestNoHostLooksEmptyForWantOfALookup(t *testing.T) {
	unreachable := unread(proxmox.ConfigUnreachable)
	denied := pve("x", vm(1, "m", "", unreachable))
	denied.Parts = health.Parts{{Name: proxmox.PartConfig}}
	for name, test := range map[string]struct {
		sources  []*proxmox.Snapshot
		answered bool
	}{
		"its config cannot be read": {[]*proxmox.Snapshot{pve("x", vm(1, "n", "", unreachable))}, false},
		"no config can be read":     {[]*proxmox.Snapshot{denied}, false},
		"a namesake may be unread":  {[]*proxmox.Snapshot{pve("x", vm(1, "n", "", lxc)), {Name: "y"}}, false},
		"it is on a dead host":      {[]*proxmox.Snapshot{pve("x", vm(1, "n", "", hostDown, unreachable))}, true},
		"it is not in this cluster": {[]*proxmox.Snapshot{pve("x", vm(1, "m", "bb")), {Name: "y"}}, true},
	} {
		got := Place(test.sources, []*kube.Snapshot{cluster("k", node("n", "aa", ""))}, nil).Clusters[0]
		if got.Nodes[0].Unmatched != HostUnreachable || got.Incomplete == test.answered {
			t.Errorf("%s: got %q, incomplete %t", name, outcome(got.Nodes[0]), got.Incomplete)
		}
	}
}

func TestNameCannotClaimAnotherNodesGuest(t *testing.T) {
	p := Place([]*proxmox.Snapshot{pve("x", vm(1, "n", "aa"))}, []*kube.Snapshot{cluster("k", node("n", "aa", "")), cluster("l", node("n", "", ""))}, nil)
	if first, second := outcome(p.Clusters[0].Nodes[0]), outcome(p.Clusters[1].Nodes[0]); first != "x/1 by uuid" || second != "ambiguous" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestWhereTheLayersDisagree(t *testing.T) {
	for _, test := range []struct {
		zone, state      string
		balloon          maybe.Float
		unbacked         float64
		zoneStale, ghost maybe.Bool
	}{
		{zone: "a", zoneStale: maybe.No, ghost: maybe.No},
		{zone: "b", state: proxmox.Stopped, balloon: maybe.Of(30), unbacked: 68, zoneStale: maybe.Yes, ghost: maybe.Yes},
		{zone: "rack-1", state: proxmox.Unknown, balloon: maybe.Of(200)},
	} {
		g, n := vm(1, "n", ""), node("n", "", "")
		g.State, g.Config.Memory, g.Config.Balloon = cmp.Or(test.state, g.State), maybe.Of(100), test.balloon
		n.Zone, n.Capacity, n.Conditions = test.zone, kube.Resources{{Name: kube.Memory, Value: 98}}, []kube.Condition{{Type: "Ready", Status: "true"}}
		got := Place([]*proxmox.Snapshot{pve("x", g)}, []*kube.Snapshot{cluster("k", n)}, nil).Clusters[0].Nodes[0]
		if got.UnbackedMemory() != maybe.Of(test.unbacked) || got.ZoneStale() != test.zoneStale || got.ReadyOnStoppedGuest() != test.ghost {
			t.Errorf("%+v: got %v, %v, %v", test, got.UnbackedMemory(), got.ZoneStale(), got.ReadyOnStoppedGuest())
		}
	}
}

func TestUnbackedMemoryGoesByWhatTheNodesOffer(t *testing.T) {
	offering := func(name string, allocatable float64) kube.NodeRecord {
		n := node(name, "aa", "")
		n.Capacity, n.Allocatable = kube.Resources{{Name: kube.Memory, Value: 64}}, kube.Resources{{Name: kube.Memory, Value: allocatable}}
		return n
	}
	guests := []proxmox.Guest{vm(1, "n", "aa"), vm(2, "container", "", lxc)}
	guests[0].Config.Memory, guests[1].Config.Memory = maybe.Of(8), maybe.Of(8)
	container := offering("container", 7)
	container.System.SystemUUID = "ff"
	for want, nodes := range map[float64][]kube.NodeRecord{
		0:  {container},
		56: {offering("alone", 7)},
		16: {offering("a", 8), offering("b", 8), offering("c", 8)},
	} {
		sum := maybe.Of(0)
		for _, n := range Place([]*proxmox.Snapshot{pve("x", guests...)}, []*kube.Snapshot{cluster("k", nodes...)}, nil).Clusters[0].Nodes {
			sum = sum.Add(n.UnbackedMemory())
		}
		if sum != maybe.Of(want) {
			t.Errorf("%d nodes: got %v, want %v", len(nodes), sum, want)
		}
	}
}

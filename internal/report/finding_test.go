package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

func crowd(l *lab) { l.Guest(102).Host = "pve1" }

func pending(s *proxmox.Snapshot) {
	g := s.Cluster.Guest(113)
	g.Config, g.ConfigState = nil, proxmox.ConfigPending
}

func mismatch(l *lab) { l.kube.Node("worker3").System.SystemUUID = pvetest.UUID(7) }

func TestFindings(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*lab)
		want   []string
	}{
		{"healthy, with a VM above its memory", func(*lab) {}, nil},
		{"bare metal", func(l *lab) { l.addNode("metal", pvetest.UUID(7)) }, nil},
		{"standalone host", func(l *lab) {
			l.keepHosts(1)
			l.Name = ""
			l.run("Deployment/web", 100, "worker1", "worker2")
		}, nil},
		{"standalone host with a guest of a former peer", func(l *lab) { l.Name, l.Hosts, l.Guests, l.kube = "", l.Hosts[:2], l.Guests[:4], nil }, []string{"warning guest_orphaned", "warning guest_orphaned"}},

		{"two members on a host", crowd, []string{"critical loss_control_plane Losing pve1 stops the control plane: cp1 and cp2 both run there. Move one to pve2."}},
		{"three members on a host", func(l *lab) { crowd(l); l.Guest(103).Host = "pve1" }, []string{"cp1, cp2 and cp3 all run there. Move one to pve2 and one to pve3."}},
		{"no memory for the move", func(l *lab) { crowd(l); l.Host("pve2").Memory, l.Host("pve2").MemoryUsed = 16*gib, 13*gib }, []string{
			"No move is known to help", "loss_ha_overfill Losing pve1 makes HA send VM 200 (db) to pve2, which is 5 GiB short",
		}},
		{"no move to a host in maintenance", func(l *lab) { crowd(l); l.Host("pve2").Maintenance = true }, []string{"No move is known to help", "info host_maintenance"}},
		{"no move to another cluster", func(l *lab) {
			l.keepHosts(2)
			l.QDevice, l.others = "Connected", []*pvetest.Cluster{pvetest.Large(3, 3)}
			l.after = func(s *proxmox.Snapshot) {
				s.Cluster.Quorum.Device.Connected = maybe.Yes
				s.Cluster.Quorum.Device.GetsVote = map[string]bool{"pve1": true, "pve2": true}
			}
		}, []string{"Losing lab/pve1 … No move is known to help"}},
		{"one member", func(l *lab) { l.removeNodes("cp2", "cp3") }, []string{"warning loss_control_plane … cp1 runs there. No move helps: it takes three members"}},
		{"two hosts", func(l *lab) { l.keepHosts(2) }, []string{"warning loss_quorum Losing pve1 or pve2 … QDevice", "info loss_control_plane … it takes three hosts"}},
		{"host offline", func(l *lab) { l.Host("pve3").Offline = true; l.notReady("cp3") }, []string{
			"critical host_offline", "Losing pve1 … Bring back cp3 first.", "Losing pve2 … Bring back cp3 first.",
			"node_not_ready Node cp3 is not Ready: its host pve3 is offline.", "loss_quorum … Bring back pve3 first.", "info host_offline_guests",
		}},
		{"majority gone", func(l *lab) { l.notReady("cp2"); l.notReady("cp3") }, []string{"critical control_plane_degraded … cp2 and cp3", "Node cp2", "Node cp3"}},

		{"workload on one host", func(l *lab) {
			l.run("Deployment/web", 100, "worker1", "worker1")
			l.run("Deployment/spread", 100, "worker1", "worker2")
			l.run("StatefulSet/single", 100, "worker1")
		}, []string{"warning loss_workload Losing pve1 stops Deployment shop/web"}},
		{"nowhere to spread to", func(l *lab) { l.removeNodes("worker2", "worker3"); l.run("Deployment/web", 750, "worker1", "worker1") }, nil},
		{"no room for pods", func(l *lab) { l.run("Deployment/web", 2500, "worker1", "worker2", "worker3") }, []string{
			"loss_pod_room Losing pve1 leaves 1 pod of Deployment shop/web … cpu (up to 2.5 cores a pod)", "loss_pod_room Losing pve2", "loss_pod_room Losing pve3",
		}},
		{"no room for HA guests", func(l *lab) { l.Guest(200).Memory = 200 * gib }, []string{"loss_ha_room Losing pve1 leaves the other hosts 56 GiB short"}},
		{"pending node", func(l *lab) { l.after = pending }, []string{"warning loss_unknown Node worker3 … still being looked up"}},
		{"mismatched node", mismatch, []string{"warning loss_unknown Node worker3 … another UUID"}},

		{"Proxmox down", func(l *lab) { l.after = proxmoxDown }, []string{"critical source_down Proxmox source lab is down: connection refused. Check the address."}},
		{"Kubernetes down, its data not yet stale", func(l *lab) { fail(l.kube.Parts) }, []string{"critical source_down … may be out of date"}},
		{"events down", func(l *lab) { fail(l.kube.Parts, kube.PartEvents) }, []string{"warning source_down Kubernetes source prod cannot give its events: connection refused. Check"}},
		{"still loading", func(l *lab) { l.kube.Parts[1].Up = false }, []string{"critical source_down … pods: The first read has not ended."}},

		{"no quorum", func(l *lab) { l.NoQuorum, l.Host("pve3").Offline = true, true }, []string{"critical quorum_lost", "warning host_unknown … host pve2", "warning host_unknown … host pve3"}},
		{"old statistics", func(l *lab) { l.Host("pve2").Age = 600 }, []string{"warning host_silent Host pve2"}},
		{"just under the thresholds", func(l *lab) { l.Host("pve1").MemoryUsed, l.Storages[1].Used = 115*gib, 3399*gib }, nil},
		{"at the thresholds", func(l *lab) { l.Host("pve1").MemoryUsed, l.Storages[1].Used = 116*gib, 3400*gib }, []string{"host_memory_full … 91%", "warning storage_full Storage nas of lab is 85% full."}},
		{"local storages full", func(l *lab) { l.Storages[0].Used, l.Storages[0].InactiveOn = 95*gib, []string{"pve2"} }, []string{
			"critical storage_full Storage local on pve1", "critical storage_full Storage local on pve3", "warning storage_inactive … pve2",
		}},
		{"HA error", func(l *lab) { l.Guest(200).HAState, l.Guest(200).State = "error", "stopped" }, []string{"critical guest_ha_failed VM 200 (db) on pve1"}},
		{"guest stopped under its node", func(l *lab) { l.Guest(111).State = "stopped" }, []string{"guest_not_running VM 111 (worker1)", "node_ready_on_stopped_guest Node worker1"}},
		{"replication failing", func(l *lab) {
			l.after = func(s *proxmox.Snapshot) { s.Cluster.Replications[0].Failures.Float = maybe.Of(3) }
		}, []string{"replication_failing Replication of VM 200 (db) to pve2 has failed 3 times"}},
		{"node under pressure", func(l *lab) {
			n := l.kube.Node("worker2")
			n.Conditions = append(n.Conditions, kube.Condition{Type: "DiskPressure", Status: "true"}, kube.Condition{Type: "EtcdIsVoter", Status: "true"})
		}, []string{"node_condition Node worker2 reports DiskPressure."}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			l := newLab()
			tt.change(l)
			wantFindings(t, l.report(t).Findings, tt.want...)
		})
	}
}

// TestSuggestedMovesHelp makes the suggested moves for every way to put five members on three hosts.
func TestSuggestedMovesHelp(t *testing.T) {
	members, advised := []int{101, 102, 103, 111, 112}, 0
	for first := 0; first <= len(members); first++ {
		for second := first; second <= len(members); second++ {
			l := newLab()
			l.kube.Node("worker1").Roles, l.kube.Node("worker2").Roles = []string{"master"}, []string{"master"}
			for i, vmids := range [][]int{members[:first], members[first:second], members[second:]} {
				for _, vmid := range vmids {
					l.Guest(vmid).Host = fmt.Sprint("pve", i+1)
				}
			}
			for _, f := range l.report(t).Findings {
				for _, target := range strings.Split(f.Fix.String(), "one to ")[1:] {
					advised++
					i := slices.IndexFunc(members, func(vmid int) bool { return l.Guest(vmid).Host == f.PVEHost })
					l.Guest(members[i]).Host = target[:len("pve1")]
				}
			}
			wantFindings(t, l.report(t).Findings)
		}
	}
	if advised == 0 {
		t.Error("no layout needed a move")
	}
}

func TestReboot(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*lab)
		safe   maybe.Bool
		want   []string // besides info
	}{
		{"healthy", func(*lab) {}, maybe.Yes, nil},
		{"Proxmox alone", func(l *lab) { l.kube = nil }, maybe.Yes, nil},
		{"trouble elsewhere", func(l *lab) {
			l.run("Deployment/web", 100, "worker2", "worker2")
			l.Storages[0].Used = 99 * gib
			fail(l.kube.Parts, kube.PartEvents)
		}, maybe.Yes, nil},
		{"control plane on bare metal", func(l *lab) {
			l.removeNodes("cp2", "cp3")
			l.addNode("metal1", pvetest.UUID(1), "control-plane")
			l.addNode("metal2", pvetest.UUID(2), "control-plane")
		}, maybe.Yes, nil},
		{"hosted control plane", func(l *lab) { l.removeNodes("cp1", "cp2", "cp3") }, maybe.Yes, nil},

		{"control plane", crowd, maybe.No, []string{"critical loss_control_plane"}},
		{"quorum", func(l *lab) { l.keepHosts(2); l.kube = nil }, maybe.No, []string{"critical loss_quorum Losing pve1 costs"}},
		{"standalone host", func(l *lab) { l.keepHosts(1); l.Name = "" }, maybe.No, []string{"critical loss_control_plane"}},
		{"single pod", func(l *lab) { l.run("StatefulSet/db", 100, "worker1") }, maybe.No, []string{"warning loss_single_pod … StatefulSet shop/db"}},
		{"other pods on a node that is down", func(l *lab) {
			l.notReady("worker2")
			l.run("Deployment/pair", 100, "worker1", "worker2")
			l.run("Deployment/trio", 100, "worker1", "worker2", "worker3")
		}, maybe.No, []string{"critical loss_workload … shop/pair: its other pods are not Ready, or are on nodes that are down"}},
		{"backup under way", func(l *lab) { l.Guest(200).Lock = "backup" }, maybe.No, []string{"warning loss_guest_task … backup lock of VM 200"}},
		{"players", func(l *lab) {
			l.kube.Games = kruise.Neutral([]kruise.Set{{Servers: []kruise.Server{{Node: "worker1", OpsState: "Allocated"}, {Node: "worker1", OpsState: "None"}, {Node: "worker2", OpsState: "Allocated"}}}})
		}, maybe.No, []string{"critical loss_gameservers … 1 occupied OpenKruiseGame server."}},

		{"Proxmox down", func(l *lab) { l.after = proxmoxDown; l.kube = nil }, maybe.Unknown, []string{"critical source_down"}},
		{"Proxmox never read", func(l *lab) { l.after = func(s *proxmox.Snapshot) { proxmoxDown(s); s.Last = nil }; l.kube = nil }, maybe.Unknown, []string{"critical source_down"}},
		{"HA down", func(l *lab) { l.after = func(s *proxmox.Snapshot) { fail(s.Parts, proxmox.PartHA) } }, maybe.Unknown, []string{"critical source_down"}},
		{"votes not known", func(l *lab) { l.after = func(s *proxmox.Snapshot) { s.Cluster.Quorum = nil } }, maybe.Unknown, []string{"critical loss_unknown … quorum"}},
		{"Kubernetes down, its data not yet stale", func(l *lab) { fail(l.kube.Parts) }, maybe.Unknown, []string{"critical source_down"}},
		{"dump without pods", func(l *lab) { l.kube.Known.Pods, l.kube.Parts = false, l.kube.Parts[:1] }, maybe.Unknown, []string{"critical loss_unknown … has no pods"}},
		{"game servers not read", func(l *lab) {
			l.kube.Known.GameServers = false
			l.kube.Parts = slices.DeleteFunc(l.kube.Parts, func(p health.Part) bool { return p.Name == kube.PartGameServers })
			l.run("GameServerSet/arena", 100, "worker1", "worker2")
		}, maybe.Unknown, []string{"critical loss_unknown Not checked: whether game servers have players"}},
		{"pending node", func(l *lab) { l.after = pending }, maybe.Unknown, []string{"critical loss_unknown Node worker3"}},
		{"mismatched node", mismatch, maybe.Unknown, []string{"critical loss_unknown Node worker3"}},
		{"ambiguous node", func(l *lab) { l.Guest(200).UUID = pvetest.UUID(113) }, maybe.Unknown, []string{"critical loss_unknown Node worker3"}},
		{"member Ready in a stopped guest", func(l *lab) { l.Guest(102).State = "stopped" }, maybe.Unknown, []string{"critical loss_unknown Whether the control plane survives"}},
		{"old statistics here", func(l *lab) { l.Host("pve1").Age = 600 }, maybe.Unknown, []string{"critical loss_unknown The state of VM 101"}},
		{"old statistics elsewhere", func(l *lab) { l.Host("pve2").Age = 600 }, maybe.Unknown, []string{"warning loss_unknown … room for the HA guests", "warning not_checked … free memory"}},
		{"members in containers that are named otherwise", func(l *lab) {
			for i := 1; i <= 3; i++ {
				g := l.Guest(100 + i)
				g.Kind, g.Name, g.UUID = "lxc", fmt.Sprint("box", i), ""
				l.kube.Node(fmt.Sprint("cp", i)).System.SystemUUID = ""
			}
		}, maybe.Unknown, []string{"critical not_checked Node cp1 could run on pve1", "Node cp2", "Node cp3"}},
		{"host offline", func(l *lab) { l.Host("pve1").Offline = true }, maybe.Unknown, []string{"critical loss_unknown Host pve1 is offline"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			l := newLab()
			tt.change(l)
			r, err := report.ForHosts(outage.New(l.snapshot(t)), l.options(), about("pve1"))
			if err != nil {
				t.Fatal(err)
			}
			if r.Reboot.Safe != tt.safe {
				t.Errorf("safe is %v, want %v", r.Reboot.Safe.Float(), tt.safe.Float())
			}
			wantFindings(t, r.Findings[:check.Count(r.Findings, check.Warning)], tt.want...)
		})
	}
}

func TestRebootNeedsOneHost(t *testing.T) {
	l, twin := newLab(), pvetest.Small()
	twin.Name, twin.Guests, twin.Replications = "twin", nil, nil
	l.others = append(l.others, twin)
	crowd(l)
	snapshot := l.snapshot(t)
	for host, want := range map[string]string{
		"pve1":     "one of: lab/pve1, twin/pve1",
		"pve9":     "one of: lab/pve1, lab/pve2, lab/pve3, twin/pve1, twin/pve2, twin/pve3",
		"lap/pve1": `there is no host "lap/pve1"`,
	} {
		if _, err := report.ForHosts(outage.New(snapshot), l.options(), about(host)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", host, err, want)
		}
	}
	for host, want := range map[string]maybe.Bool{"lab/pve1": maybe.No, "twin/pve1": maybe.Yes} {
		if r, err := report.ForHosts(outage.New(snapshot), l.options(), about(host)); err != nil || r.Reboot.Safe != want {
			t.Errorf("%s: got %+v, %v", host, r, err)
		}
	}
}

// The pod on the other host is not Ready, so the workload is down both on paper and once the host is gone.
func TestOneRuleForWhatServes(t *testing.T) {
	l := newLab()
	l.run("Deployment/web", 100, "worker2", "worker3")
	worker2 := l.kube.Node("worker2")
	worker2.Allocation.Pods[0].Ready = false
	worker2.Allocation = kube.NewAllocation(worker2.Allocation.Pods)
	has := func(r *report.Report, id string) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return f.Check == id && f.Severity == check.Critical && f.Workload == "web" && f.PVEHost == "pve3"
		})
	}
	onPaper, err := report.ForHosts(outage.New(l.snapshot(t)), l.options(), about("pve3"))
	if err != nil {
		t.Fatal(err)
	}
	before := has(onPaper, "loss_workload")
	l.Host("pve3").Offline = true
	l.notReady("worker3")
	if after := has(l.report(t), "host_offline_workload"); !before || !after {
		t.Errorf("critical before the loss: %v, and after it: %v", before, after)
	}
}

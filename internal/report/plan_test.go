package report_test

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

func (l *lab) planOptions() plan.Options {
	return plan.Options{Options: l.options()}
}

func programs() shell.Programs {
	return shell.Programs{Exporter: "exporter", SourceFlags: []string{"--config.file=/my files/a.yml"}}
}

func (l *lab) plan(t *testing.T, options plan.Options, hosts ...string) *report.Plan {
	t.Helper()
	p, err := plan.New(t.Context(), outage.New(l.snapshot(t)), options, hosts...)
	if err != nil {
		t.Fatal(err)
	}
	return report.NewPlan(p, programs())
}

// pin gives VMs a disk on a local storage.
func (l *lab) pin(vmids ...int) {
	l.Storages = append(l.Storages[:2], pvetest.Storage{Name: "zfs", Kind: "zfspool", Content: "images", Total: 1000 * gib})
	for _, vmid := range vmids {
		l.Guest(vmid).Config = map[string]string{"scsi0": fmt.Sprintf("zfs:vm-%d-disk-0,size=8G", vmid)}
	}
}

// budget selects every pod.
func (l *lab) budget(healthy, desired int) {
	key := kube.Key{Namespace: "shop", Name: "all"}
	l.kube.Scheduling.Budgets[key] = &kube.Budget{
		Key: key, Selector: &kube.Selector{}, Healthy: healthy, DesiredHealthy: desired, Allowed: healthy - desired,
	}
}

// withCeph gives pve1's cluster a Ceph that the files show, and cannot read.
func withCeph(s *proxmox.Snapshot) { s.Cluster.Ceph.Exists = true }

func TestRounds(t *testing.T) {
	const (
		ha, haBack = "enable_maintenance wait_ha ", " disable_maintenance wait_ha_back wait_whole"
		boot       = "note_boot reboot wait_boot wait_host "
		reboot     = "gate " + boot
		allMove    = ha + "migrate migrate " + reboot + "migrate_back migrate_back" + haBack
		drained    = ha + "migrate cordon drain gate shutdown " + boot + "start wait_nodes uncordon migrate_back" + haBack
	)
	for _, tt := range []struct {
		name     string
		change   func(*lab)
		possible maybe.Bool
		findings []string // besides info
		actions  string
	}{
		{"a node whose VM moves needs no drain", func(l *lab) { l.run("Deployment/web", 100, "worker1", "worker1") }, maybe.Yes, nil, allMove},
		{"two members move", crowd, maybe.Yes, nil, ha + "migrate migrate migrate " + reboot + "migrate_back migrate_back migrate_back" + haBack},
		{"a local disk", func(l *lab) { l.pin(111) }, maybe.Yes, []string{"warning plan_guest_down VM 111 … --copy-disks"}, drained},
		{"no onboot", func(l *lab) { l.pin(111); l.Guest(111).OnBoot = false }, maybe.Yes, []string{"plan_guest_down"}, drained},
		{"a backup", func(l *lab) { l.Guest(200).Lock = "backup" }, maybe.Yes, nil, "wait_backups wait_task " + allMove},
		{
			"Ceph that is not read", func(l *lab) { l.after = withCeph }, maybe.Yes, nil,
			"set_noout " + strings.NewReplacer("gate", "ask_ceph ask_ceph gate", "wait_whole", "unset_noout wait_ceph wait_whole").Replace(allMove),
		},
		{
			"a container is drained before it restarts", func(l *lab) { l.Guest(201).Host = "pve1"; l.addNode("dns", "") }, maybe.Yes,
			[]string{"warning plan_guest_restart CT 201"},
			"cordon drain " + ha + "migrate migrate migrate " + reboot + "migrate_back migrate_back migrate_back disable_maintenance wait_ha_back wait_nodes uncordon wait_whole",
		},
		{"all is done", func(l *lab) {
			l.Host("pve1").Maintenance, l.Guest(200).Host, l.Guest(101).Host, l.Guest(111).State = true, "pve2", "pve2", "stopped"
			l.notReady("worker1")
		}, maybe.Yes, nil, reboot + "wait_whole"},
		{
			"drained already", func(l *lab) { l.pin(111); l.kube.Node("worker1").Unschedulable = true }, maybe.Yes,
			[]string{"plan_guest_down"},
			strings.NewReplacer("cordon drain ", "", "uncordon ", "").Replace(drained),
		},
		{"players", func(l *lab) {
			l.pin(111)
			l.run("GameServerSet/arena", 100, "worker1", "worker2")
			l.kube.Games = kruise.Neutral([]kruise.Set{{Namespace: "shop", Servers: []kruise.Server{{Name: "arena-pod-0", Node: "worker1", OpsState: "Allocated"}}}})
		}, maybe.Yes, []string{"plan_guest_down"}, strings.Replace(drained, "cordon drain", "cordon wait_players drain release_gameservers", 1)},
		{"players elsewhere", func(l *lab) {
			l.pin(111)
			l.run("GameServerSet/arena", 100, "worker2", "worker3")
			l.kube.Games = kruise.Neutral([]kruise.Set{{Namespace: "shop", Servers: []kruise.Server{{Name: "arena-pod-0", Node: "worker2", OpsState: "Allocated"}}}})
		}, maybe.Yes, []string{"plan_guest_down"}, drained},

		{
			"a single pod restarts", func(l *lab) { l.pin(111); l.run("StatefulSet/db", 100, "worker1") }, maybe.Yes,
			[]string{"plan_guest_down", "warning plan_workload_restart StatefulSet shop/db"},
			drained,
		},
		{
			"a single pod waits", func(l *lab) { l.pin(111); l.removeNodes("worker2", "worker3"); l.run("StatefulSet/db", 100, "worker1") }, maybe.Yes,
			[]string{"warning loss_single_pod Rebooting pve1 interrupts StatefulSet shop/db … It cannot move", "plan_guest_down"},
			drained,
		},
		{"a budget paces the drain", func(l *lab) { l.pin(111); l.run("Deployment/web", 100, "worker1", "worker1"); l.budget(2, 1) }, maybe.Yes, []string{"plan_guest_down"}, drained},

		{
			"a refused drain", func(l *lab) { l.pin(111); l.run("Deployment/web", 100, "worker1", "worker2"); l.budget(2, 2) }, maybe.No,
			[]string{"critical plan_drain_refused … budget shop/all allows no disruption now. Add a healthy replica", "plan_guest_down"},
			"",
		},
		{
			"a workload stops", func(l *lab) {
				l.pin(111)
				l.removeNodes("worker2", "worker3")
				l.run("Deployment/web", 100, "worker1", "worker1")
			}, maybe.No,
			[]string{"critical loss_workload Rebooting pve1 stops Deployment shop/web", "plan_guest_down"},
			"",
		},
		{"a budget that cannot count", func(l *lab) {
			l.pin(111)
			l.run("Deployment/web", 100, "worker1", "worker2")
			l.budget(0, 0)
			l.kube.Scheduling.Budgets[kube.Key{Namespace: "shop", Name: "all"}].Failed = true
		}, maybe.No, []string{"critical plan_drain_refused … budget shop/all cannot count its pods", "plan_guest_down"}, ""},
		{"the control plane stops", func(l *lab) { crowd(l); l.pin(101, 102) }, maybe.No, []string{"critical loss_control_plane … Move one to pve2.", "VM 101", "VM 102"}, ""},
		{"a stuck guest", func(l *lab) { l.Guest(200).Config = map[string]string{"usb0": "host=1-2"} }, maybe.No, []string{"critical loss_ha_stuck HA cannot move VM 200 … usb0"}, ""},
		{"quorum", func(l *lab) { l.Host("pve3").Offline, l.kube = true, nil }, maybe.No, []string{"critical loss_quorum … Bring back pve3 first."}, ""},

		{"a drain hangs if another pod takes the room first", func(l *lab) {
			l.pin(111)
			l.removeNodes("worker3")
			l.run("Deployment/web", 1000, "worker1", "worker1", "worker2")
			l.runIn("other", "Deployment/big", 2500, "worker1")
			l.budget(3, 2)
		}, maybe.Unknown, []string{"critical loss_unknown … shop/all", "loss_single_pod", "loss_pod_room", "plan_guest_down"}, ""},
		{"Kubernetes is down", func(l *lab) { fail(l.kube.Parts) }, maybe.Unknown, []string{"critical source_down"}, ""},
		{"Proxmox is down", func(l *lab) { l.after, l.kube = proxmoxDown, nil }, maybe.Unknown, []string{"critical source_down"}, ""},
		{"a node could be anywhere", mismatch, maybe.Unknown, []string{"critical loss_unknown Node worker3"}, ""},
		{"Ceph is not read, and a host is down", func(l *lab) {
			l.Host("pve2").Votes, l.Host("pve3").Offline, l.kube, l.after = 3, true, nil, withCeph
		}, maybe.Unknown, []string{"critical loss_unknown Whether Ceph can spare pve1"}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			l := newLab()
			tt.change(l)
			p := l.plan(t, l.planOptions(), "pve1")
			r := p.Rounds[0]
			wantFindings(t, slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Severity == check.Info }), tt.findings...)
			var actions []string
			for _, s := range r.Steps {
				actions = append(actions, s.Action)
			}
			if got := strings.Join(actions, " "); got != tt.actions || r.Possible != tt.possible || p.Possible != tt.possible {
				t.Errorf("got %q with:\n%s\nwant %v with:\n%s", r.Sentence, got, tt.possible.Float(), tt.actions)
			}
		})
	}
}

func command(r report.Round, action string) string {
	return r.Steps[slices.IndexFunc(r.Steps, func(s report.Step) bool { return s.Action == action })].Command
}

// The drain evicts the only pod of db, so that cost does not last until the gate.
func TestTheGateHasTheSourcesAndAcceptsOnlyWhatLasts(t *testing.T) {
	l := newLab()
	l.pin(111)
	l.after = withCeph
	l.removeNodes("worker2", "worker3")
	l.run("StatefulSet/db", 100, "worker1")
	const want = "exporter report --host=pve1 --strict --wait=10m --only-guests=111 " +
		"--accept=not_checked:pve_cluster=lab,what=ceph '--config.file=/my files/a.yml'"
	if got := command(l.plan(t, l.planOptions(), "pve1").Rounds[0], "gate"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPlanOptions(t *testing.T) {
	l := newLab()
	l.pin(111)
	l.after = withCeph
	options := l.planOptions()
	options.CopyDisks, options.Strict = true, true
	if p := l.plan(t, options, "pve1"); p.Possible != maybe.Unknown || len(p.Rounds[0].Steps) > 0 || !strings.Contains(p.Rounds[0].Summary.String(), "Ceph") {
		t.Errorf("--strict should stop at Ceph: %+v", p.Rounds[0])
	}
	options.Accept = []outage.Key{{Kind: outage.NotChecked}}
	r := l.plan(t, options, "pve1").Rounds[0]
	if !slices.ContainsFunc(r.Steps, func(s report.Step) bool {
		return s.VMID == 111 && strings.Contains(s.Command, " --online --with-local-disks;")
	}) {
		t.Errorf("VM 111 should be copied: %+v", r.Steps)
	}
}

func TestPossibleRoundsComeFirstAndGateOnEachOther(t *testing.T) {
	l := newLab()
	l.Guest(200).Config = map[string]string{"usb0": "host=1-2"}
	p := l.plan(t, l.planOptions())
	var order []string
	for _, r := range p.Rounds {
		order = append(order, r.Name)
	}
	if !slices.Equal(order, []string{"pve2", "pve3", "pve1"}) || p.Possible != maybe.No || p.Rounds[0].Steps[0].Action == "gate_previous" ||
		!strings.Contains(command(p.Rounds[1], "gate_previous"), "&& exporter plan --host=pve3") {
		t.Errorf("got %v: %+v", order, p.Rounds[1].Steps[0])
	}

	l.after = func(s *proxmox.Snapshot) { proxmoxDown(s); s.Last = nil }
	if p := l.plan(t, l.planOptions()); p.Possible != maybe.Unknown || p.Rounds[0].Findings[0].Check != check.SourceDown {
		t.Errorf("a source that was never read gives %+v", p)
	}
}

func TestPrintedCommandsKeepNamesAsWords(t *testing.T) {
	name := "w'; echo $(id) " + strings.Repeat("x", 150)
	l := newLab()
	l.pin(111)
	l.kube.Node("worker1").Name = name
	var out strings.Builder
	if err := report.WritePlan(&out, l.plan(t, l.planOptions(), "pve1"), false); err != nil {
		t.Fatal(err)
	}
	wantToFit(t, out.String())
	_, rest, _ := strings.Cut(out.String(), "kubectl cordon")
	arguments, _, _ := strings.Cut(rest, "\n\n")
	if got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]'"+arguments).Output(); err != nil || string(got) != "["+name+"][--request-timeout=2m]" {
		t.Errorf("got %s from %s: %v", got, arguments, err)
	}
}

func TestPodNamesStayOutUnlessAllowed(t *testing.T) {
	l := newLab()
	l.pin(111)
	l.run("Deployment/web", 2500, "worker1", "worker2", "worker3")
	l.run("Pod/bare", 100, "worker1")
	l.budget(4, 4)
	worker1 := l.kube.Node("worker1")
	bare := worker1.Allocation.Pods[1]
	bare.Controller, bare.Workload = kube.NoController, (&kube.Pod{}).Workload
	worker1.Allocation = kube.NewAllocation(worker1.Allocation.Pods)
	for _, allowed := range []bool{true, false} {
		options := l.planOptions()
		options.PodNames = allowed
		r, err := report.ForHosts(outage.New(l.snapshot(t)), options.Options, about("pve1"))
		if err != nil {
			t.Fatal(err)
		}
		for _, out := range []string{jsonOf(t, r), jsonOf(t, l.plan(t, options))} {
			if strings.Contains(out, "-pod-") != allowed {
				t.Errorf("with pod names %v:\n%s", allowed, out)
			}
		}
	}
}

func TestAdviceIsOnlyWhatCanStillBeDone(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(*lab)
		want   []string
	}{
		{"drained and empty", func(l *lab) { l.Guest(200).Host, l.Guest(101).Host, l.Guest(111).State = "pve2", "pve2", "stopped" }, nil},
		{
			"in maintenance, and nothing can move", func(l *lab) {
				l.pin(101, 111)
				l.Guest(101).Config["usb0"], l.Guest(111).Config["usb0"], l.Host("pve1").Maintenance = "host=1-2", "host=1-3", true
			},
			[]string{"until it is back. None can migrate as it is. The plan has the steps.", "wait until it is empty"},
		},
	} {
		l := newLab()
		tt.change(l)
		r, err := report.ForHosts(outage.New(l.snapshot(t)), l.options(), about("pve1"))
		if err != nil || r.Reboot.Safe != maybe.Yes {
			t.Fatal(tt.name, err, r)
		}
		wantFindings(t, r.Findings, tt.want...)
	}

	l := newLab()
	crowd(l)
	l.Guest(101).Config = map[string]string{"usb0": "host=1-2"}
	wantFindings(t, l.report(t).Findings, "Move cp2 to pve2.")
	l.Guest(102).Config = l.Guest(101).Config
	wantFindings(t, l.report(t).Findings, "No move is known to help")
}

func TestALastStepStaysShortHoweverMuchIsMissing(t *testing.T) {
	for _, c := range []struct {
		workloads, namespaces, wantFlags int
		want                             string
	}{
		{200, 2, 200, "--accept=replica_not_ready:kube_cluster=prod,namespace=team0,workload_kind=Deployment,workload=app0 "},
		{201, 2, 2, "--accept=replica_not_ready:kube_cluster=prod,namespace=team0 "},
		{3000, 300, 1, "--accept=replica_not_ready "},
	} {
		l := newLab()
		for i := range c.workloads {
			l.runIn(fmt.Sprint("team", i%c.namespaces), fmt.Sprint("Deployment/app", i), 0, "worker2")
		}
		n := l.kube.Node("worker2")
		for _, pod := range n.Allocation.Pods {
			pod.Ready = false
		}
		n.Allocation = kube.NewAllocation(n.Allocation.Pods)

		steps := l.plan(t, l.planOptions(), "pve1").Rounds[0].Steps
		last := steps[len(steps)-1]
		if strings.Count(last.Command, "--accept=") != c.wantFlags || !strings.Contains(last.Command, c.want) {
			t.Errorf("with %d workloads: want %d flags such as %s, got %.300s", c.workloads, c.wantFlags, c.want, last.Command)
		}
		if warns := strings.Contains(last.Message.String(), "does not wait for new findings of replica_not_ready"); warns != (c.workloads > 200) {
			t.Errorf("with %d workloads it says: %s", c.workloads, last.Message)
		}
	}
}

// BenchmarkPlan plans all 32 hosts of the largest stack. Every node's VM stays, so all pods are drained.
func BenchmarkPlan(b *testing.B) {
	const nodes, pods = 5_000, 150_000
	l := &lab{Cluster: pvetest.Large(32, 10_000), kube: newKube()}
	var pinned []int
	for i := range nodes {
		l.addNode(fmt.Sprint("node-", i), pvetest.UUID(1000+i))
		pinned, l.Guests[nodes+i].HA = append(pinned, 1000+i), map[bool]string{true: "started"}[i%5 == 0]
	}
	l.pin(pinned...)
	for w := range pods / 10 {
		var on []string
		for i := range 10 {
			on = append(on, fmt.Sprint("node-", (10*w+i)%nodes))
		}
		l.run(fmt.Sprint("Deployment/service-", w), float64(10+w%8*10), on...)
	}
	snapshot := l.snapshot(b)
	for b.Loop() {
		p, err := plan.New(b.Context(), outage.New(snapshot), l.planOptions())
		if err != nil || p.Possible != maybe.Yes {
			b.Fatal(err, p.Rounds[31].Findings)
		}
		if err := report.WritePlan(io.Discard, report.NewPlan(p, programs()), false); err != nil {
			b.Fatal(err)
		}
	}
}

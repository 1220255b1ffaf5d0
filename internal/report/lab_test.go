package report_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

const gib = pvetest.GiB

func noon() time.Time { return time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC) }

// lab is a stack that a test can change before it takes a snapshot.
type lab struct {
	*pvetest.Cluster
	kube   *kube.Snapshot // nil for none
	others []*pvetest.Cluster
	off    []string // collectors
	// after changes the first Proxmox source once it has been read.
	after func(*proxmox.Snapshot)
}

// newLab returns a stack with no finding: cp1 to cp3 and worker1 to worker3 stand
// one of each on pve1 to pve3.
func newLab() *lab {
	l := &lab{Cluster: pvetest.Small(), kube: newKube()}
	l.BackupJobs = []pvetest.BackupJob{{All: true}}
	l.Guest(200).Lock = ""
	for i := 1; i <= 3; i++ {
		l.addNode(fmt.Sprint("cp", i), pvetest.UUID(100+i), "control-plane")
		l.addNode(fmt.Sprint("worker", i), pvetest.UUID(110+i))
	}
	return l
}

func newKube() *kube.Snapshot {
	parts := health.Parts{}
	for _, name := range append([]string{kube.PartNodes, kube.PartPods, kube.PartEvents, kube.PartGameServers}, kube.SchedulingParts()...) {
		parts = append(parts, health.Part{Name: name, Up: true})
	}
	return &kube.Snapshot{
		Unscheduled: kube.NewAllocation(nil), Scheduling: kube.Scheduling{Budgets: map[kube.Key]*kube.Budget{}},
		Name: "prod", Known: kube.Known{Nodes: true, Pods: true, Events: true, GameServers: true},
		Parts: parts,
	}
}

func (l *lab) addNode(name, uuid string, roles ...string) {
	size := kube.Resources{{Name: kube.CPU, Value: 4000}, {Name: kube.Memory, Value: 3 * gib}, {Name: kube.Pods, Value: 110}}
	record := &kube.NodeRecord{Name: name, Roles: roles, Capacity: size, Allocatable: size, Conditions: []kube.Condition{{Type: "Ready", Status: "true"}}}
	record.System.SystemUUID = uuid
	if len(roles) > 0 {
		record.Taints = []kube.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: "NoSchedule"}}
	}
	i, _ := slices.BinarySearchFunc(l.kube.Nodes, name, func(n kube.Node, name string) int { return strings.Compare(n.Name, name) })
	l.kube.Nodes = slices.Insert(l.kube.Nodes, i, kube.Node{NodeRecord: record, Allocation: kube.NewAllocation(nil)})
}

func (l *lab) removeNodes(names ...string) {
	l.kube.Nodes = slices.DeleteFunc(l.kube.Nodes, func(n kube.Node) bool { return slices.Contains(names, n.Name) })
}

// run puts one pod of a workload, such as Deployment/web, on each of the nodes.
func (l *lab) run(workload string, millicores float64, nodes ...string) {
	l.runIn("shop", workload, millicores, nodes...)
}

func (l *lab) runIn(namespace, workload string, millicores float64, nodes ...string) {
	kind, name, _ := strings.Cut(workload, "/")
	requests, controller := kube.Resources{{Name: kube.CPU, Value: millicores}}, kube.ReplicaSet
	if kind != "Deployment" {
		controller = kube.StatefulSet
	}
	// Admission gives every pod these.
	constraints := &kube.Constraints{Tolerations: []kube.Toleration{{Key: "node.kubernetes.io/unreachable", Effect: "NoExecute", AnyValue: true, Timed: true}}}
	for i, node := range nodes {
		n := l.kube.Node(node)
		n.Allocation = kube.NewAllocation(append(n.Allocation.Pods, &kube.Pod{
			Namespace: namespace, Name: fmt.Sprint(name, "-pod-", i), Node: node, Demand: &kube.Demand{Requests: requests, SpecRequests: requests},
			Ready: true, Controller: controller, Constraints: constraints,
			Workload: unique.Make(kube.Workload{Namespace: namespace, Kind: kind, Name: name}), Game: map[string]game.ID{"GameServerSet": game.Kruise}[kind],
		}))
	}
}

func (l *lab) notReady(node string) { l.kube.Node(node).Conditions[0].Status = "unknown" }

// keepHosts removes all but the first n hosts, and moves their guests to the first.
func (l *lab) keepHosts(n int) {
	for i := range l.Guests {
		if g := &l.Guests[i]; g.Host > l.Hosts[n-1].Name {
			g.Host = l.Hosts[0].Name
		}
	}
	l.Hosts, l.Replications = l.Hosts[:n], nil
}

func fail(parts health.Parts, names ...string) {
	for i := range parts {
		if len(names) == 0 || slices.Contains(names, parts[i].Name) {
			parts[i].Up, parts[i].Failure = false, health.Errorf(health.Unreachable, "check the address", "connection refused")
		}
	}
}

func proxmoxDown(s *proxmox.Snapshot) {
	s.Cluster = nil
	fail(s.Parts)
}

func (l *lab) enabled(collector string) bool { return !slices.Contains(l.off, collector) }

func (l *lab) options() check.Options { return check.Options{Enabled: l.enabled, PodNames: true} }

func (l *lab) snapshot(t testing.TB) *stack.Snapshot {
	t.Helper()
	s := &stack.Snapshot{Time: noon()}
	for _, c := range append([]*pvetest.Cluster{l.Cluster}, l.others...) {
		if c == nil {
			continue
		}
		c.Time = noon().Unix()
		s.Proxmox = append(s.Proxmox, pmxcfs.New(pmxcfs.Folder{FS: c.Files(), Path: "pve"}, proxmox.Options{
			MaxSampleAge: 2 * time.Minute, Logger: slog.New(slog.DiscardHandler), Now: noon,
			Parts: []string{"status", "storage", "pools", "config", "ha", "backup", "replication", "quorum", "storage_config", "ha_rules", "mappings"},
		}).Snapshot(t.Context()))
	}
	if l.after != nil {
		l.after(s.Proxmox[0])
	}
	if l.kube != nil {
		s.Kubernetes = append(s.Kubernetes, l.kube)
	}
	if l.enabled("placement") {
		s.Placement = placement.Place(s.Proxmox, s.Kubernetes, nil)
	}
	return s
}

func about(hosts ...string) report.Question { return report.Question{Hosts: hosts} }

func (l *lab) report(t *testing.T) *report.Report {
	t.Helper()
	return report.New(assessment.New(l.snapshot(t), check.Options{Enabled: l.enabled}, nil))
}

// wantFindings takes one text for each finding, in order, that is part of
// "SEVERITY CHECK MESSAGE FIX". In a text, " … " stands for anything.
func wantFindings(t *testing.T, findings []report.Finding, want ...string) {
	t.Helper()
	var got []string
	ok := len(findings) == len(want)
	for i, f := range findings {
		got = append(got, strings.Join([]string{string(f.Severity), f.Check, f.Message.String(), f.Fix.String()}, " "))
		if ok {
			ok = !slices.ContainsFunc(strings.Split(want[i], " … "), func(piece string) bool { return !strings.Contains(got[i], piece) })
		}
	}
	if !ok {
		t.Errorf("got findings:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func text(t *testing.T, r *report.Report, color bool) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteText(&out, r, color); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func jsonOf[T *report.Report | *report.Plan | *report.NodeDetail](t *testing.T, facts T) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteJSON(&out, facts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

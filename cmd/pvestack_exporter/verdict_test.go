package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// caseFlags read a dump of testdata/cases, whose nodes stand on the hosts a, b and c.
func caseFlags(name string) []string {
	return []string{"--proxmox.dir=testdata/cases/pve", "--proxmox.max-sample-age=0s", "--kubernetes.dump=testdata/cases/" + name + ".json"}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestReportAndMetricsGiveOneAnswer(t *testing.T) {
	for _, tt := range []struct {
		name, series string
		says         []string
	}{
		{"other-replica-not-ready", `host_loss_workload_down{pve_host="a",workload="web"} 1`, []string{"now? No.", "stops Deployment default/web"}},
		{"operator-owned-pods", `
			host_loss_workload_down{pve_host="a",workload_kind="Cluster",workload="db"} 1
			host_loss_workload_down{pve_host="a",workload_kind="Rollout",workload="shop"} 1`, []string{"now? No.", "Cluster default/db", "Rollout default/shop"}},
		{"budget-allows-none", `host_drain_pods{pve_host="a",fate="refused",reason="budget"} 1`, []string{"now? No.", "breaks the budget default/store", "drain of a would hang"}},
		{"tainted-pool", `host_loss_pods{pve_host="a",fate="pending",reason="resources"} 1`, []string{"pod default/big with nowhere to go", "short of cpu"}},
		{"volume-pins-the-pod", `
			host_drain_pods{pve_host="a",fate="pending",reason="volume"} 1
			host_loss_pods{pve_host="a",fate="stays"} 1`, []string{"It cannot move, since its volume is pinned to the Proxmox host a."}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			scrape := seriestest.Parse(t, execute(t, append(caseFlags(tt.name), "collect")...).stdout)
			scrape.Want(t, tt.series+"\n"+`host_loss_safe{pve_host="a"} 0`)
			got := execute(t, append(caseFlags(tt.name), "report", "--host=a")...)
			for _, want := range tt.says {
				if got.code != 1 || !strings.Contains(oneLine(got.stdout), want) || strings.Contains(got.stdout, "Move the pod first") {
					t.Errorf("want exit 1 and %q, got %+v", want, got)
				}
			}
		})
	}
}

func TestStrictAndAccept(t *testing.T) {
	const db = "--accept=loss_single_pod:namespace=default,workload=db"
	const noBudgets = "--accept=not_checked:what=budgets"
	for _, tt := range []struct {
		args      []string
		code      int
		firstLine string
	}{
		// The dump has no budgets, and one could make this a no.
		{nil, 1, "Can a be rebooted now? That cannot be known, so take it as no. Not checked: disruption budgets."},
		{[]string{db}, 1, "cannot be known"},
		{[]string{"--fail-on=critical"}, 1, "cannot be known"},
		{[]string{db, "--accept=not_checked:what=ceph"}, 1, "cannot be known"},

		{[]string{noBudgets}, 1, "Can a be rebooted now? Only at a cost."},
		{[]string{noBudgets, "--fail-on=critical"}, 0, "Only at a cost."},
		{[]string{noBudgets, "--wait=1ms"}, 1, "Only at a cost."},
		{[]string{noBudgets, db}, 0, "Yes, with what you accept."},
		{[]string{noBudgets, db, "--strict"}, 0, "Yes"},
		{[]string{noBudgets, "--accept=loss_single_pod"}, 0, "Yes"},
		{[]string{noBudgets, "--accept=loss_single_pod:workload=other"}, 1, "Only at a cost."},
		{[]string{noBudgets, "--accept=loss_single_pod:namespace=default,workload=other"}, 1, "Only at a cost."},
		{[]string{noBudgets, "--accept=loss_workload"}, 1, "Only at a cost."},
		{[]string{noBudgets, db, "--host=b"}, 1, "Can a and b be rebooted now? No."},
		{[]string{noBudgets, db, "--host=a"}, 0, "Can a be rebooted now? Yes"},

		{[]string{"--accept=loss_single"}, 2, "there is no check"},
		{[]string{"--accept=loss_single_pod:"}, 2, "must be LABEL=VALUE"},
		{[]string{"--accept=loss_single_pod:workload="}, 2, "must be LABEL=VALUE"},
		{[]string{"--accept=loss_single_pod:name=db"}, 2, "workload_kind"},
		{[]string{"--accept=loss_single_pod:workload=a,workload=db"}, 2, "each label once"},
	} {
		got := execute(t, slices.Concat([]string{"report", "--host=a"}, caseFlags("volume-pins-the-pod"), tt.args)...)
		if first, _, _ := strings.Cut(got.stdout+got.stderr, "\n"); got.code != tt.code || !strings.Contains(first, tt.firstLine) {
			t.Errorf("%v: got exit %d and %q, want %d and %q", tt.args, got.code, first, tt.code, tt.firstLine)
		}
	}
}

// What is skipped could be the very pod, budget or guest that says no.
func TestBadInputIsNoYes(t *testing.T) {
	for name, tt := range map[string]struct{ file, good, bad string }{
		"budget": {"budget-allows-none.json", `"minAvailable": 2`, `"minAvailable": 2.0`},
		"pods":   {"budget-allows-none.json", `"containers": [`, `"containers": [7, `},
		"guest":  {"pve/.vmlist", `"101"`, `"one"`},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("testdata/cases")); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, tt.file)
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.ReplaceAll(string(text), tt.good, tt.bad)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		got := execute(t, "report", "--host=a",
			"--proxmox.dir="+dir+"/pve", "--proxmox.max-sample-age=0s", "--kubernetes.dump="+dir+"/budget-allows-none.json")
		first, _, _ := strings.Cut(got.stdout, "\n\n")
		if got.code != 1 || !strings.Contains(first, "cannot be known") || !strings.Contains(first, "could not be parsed") {
			t.Errorf("%s: got exit %d and %q", name, got.code, first)
		}
	}
}

func TestRebootAsJSON(t *testing.T) {
	var got struct {
		Reboot struct {
			Hosts      []string
			Answer     string
			Safe       *bool
			NotChecked []string `json:"not_checked"`
			Pods       []map[string]*string
		}
		Findings []struct {
			Check, What string
			Accepted    bool
		}
	}
	out := execute(t, append(caseFlags("volume-pins-the-pod"), "report", "--host=a", "--strict", "--accept=loss_single_pod", "--output=json")...).stdout
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	pod := map[string]*string{
		"kube_cluster": new("kubernetes"), "namespace": new("default"), "pod": new("db-0"), "node": new("n1"),
		"workload_kind": new("StatefulSet"), "workload": new("db"), "fate": new("stays"), "reason": nil,
	}
	if diff := cmp.Diff([]map[string]*string{pod}, got.Reboot.Pods); diff != "" {
		t.Error(diff)
	}
	if r := got.Reboot; r.Answer != "unknown" || r.Safe != nil || !slices.Equal(r.Hosts, []string{"a"}) || !slices.Equal(r.NotChecked, []string{"budgets"}) ||
		got.Findings[0].Accepted || got.Findings[0].What != "budgets" || !got.Findings[1].Accepted {
		t.Errorf("got:\n%s", out)
	}
}

// watcher calls change when the report says that it waits.
type watcher struct {
	said   strings.Builder
	change func()
}

func (w *watcher) Write(p []byte) (int, error) {
	w.change()
	return w.said.Write(p)
}

func TestWaitAsksUntilTheAnswerIsYes(t *testing.T) {
	cluster, dir := pvetest.Small(), filepath.Join(t.TempDir(), "pve")
	cluster.Write(t, dir)
	stderr := &watcher{change: func() {
		cluster.Guest(200).Lock = ""
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
		cluster.Write(t, dir)
	}}
	var stdout strings.Builder
	err := run(t.Context(), []string{"report", "--proxmox.dir=" + dir, "--host=pve1", "--wait=1m"}, &stdout, stderr)
	if err != nil || !strings.HasPrefix(stdout.String(), "Can pve1 be rebooted now? Yes") || !strings.Contains(stderr.said.String(), "backup lock of VM 200") {
		t.Errorf("got %v, with:\n%s\n%s", err, stderr.said.String(), stdout.String())
	}
}

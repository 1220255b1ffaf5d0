package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func TestPlanOfTheDemo(t *testing.T) {
	seriestest.Golden(t, "testdata/plan_demo.txt", execute(t, "plan", "--demo").stdout)
}

func TestPlanExitStatus(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guest(200).Config = map[string]string{"usb0": "host=1-2"}
	lab := "--proxmox.dir=" + cluster.Write(t, t.TempDir())
	for _, tt := range []struct {
		args []string
		code int
		text string
	}{
		{[]string{lab}, 1, "2 of 3 hosts can go"},
		{[]string{lab, "--host=pve2", "--host=pve3"}, 0, "2 of 2 hosts can go"},
		{[]string{lab, "--host=pve2", "--strict"}, 1, "Not checked: Kubernetes"},
		{[]string{lab, "--host=pve2", "--strict", "--accept=not_checked"}, 0, "--accept=not_checked:what=kubernetes"},
		{[]string{"--proxmox.dir=" + t.TempDir()}, 1, "is down"},
		{[]string{lab, "--host=pve9"}, 2, "pve1, pve2, pve3"},
		{[]string{lab, "--host="}, 2, "--host must name a host"},
		{[]string{lab, "--no-collector.placement"}, 2, "needs the placement collector"},
		{[]string{"--kubernetes.dump=" + t.TempDir()}, 2, "needs a Proxmox source"},
	} {
		if got := execute(t, append([]string{"plan"}, tt.args...)...); got.code != tt.code || !strings.Contains(got.stdout+got.stderr, tt.text) {
			t.Errorf("%v: got %+v, want exit %d and %q", tt.args, got, tt.code, tt.text)
		}
	}
}

func TestTheLastStepWorksInAnyFolder(t *testing.T) {
	var plan struct {
		Rounds []struct {
			Steps []struct{ Action, Command string }
		}
	}
	flags := append(caseFlags("volume-pins-the-pod"), "plan", "--host=b", "--output=json", "--no-collector.backup", "--log.level=debug")
	out := execute(t, flags...).stdout
	if err := json.Unmarshal([]byte(out), &plan); err != nil {
		t.Fatal(err)
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"--proxmox.dir=" + here + "/testdata/cases/pve", "--proxmox.max-sample-age=0s",
		"--kubernetes.dump=" + here + "/testdata/cases/volume-pins-the-pod.json", "--no-collector.backup",
	}
	last := plan.Rounds[0].Steps[len(plan.Rounds[0].Steps)-1]
	args := strings.Fields(strings.Replace(last.Command, "--wait=30m", "--wait=0s", 1))[1:]
	t.Chdir(t.TempDir())
	// It has read both sources if it misses only the reboot.
	got := execute(t, args...)
	missesTheReboot := strings.Contains(got.stdout, "booted") && strings.Contains(got.stderr, "1 finding")
	if !missesTheReboot || !slices.Equal(args[len(args)-len(want):], want) {
		t.Errorf("%s gives %+v", last.Command, got)
	}
}

func TestWholeNamesWhatIsNotBack(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Storages[0].Used = cluster.Storages[0].Total // it is no part of being whole
	whole := "--proxmox.dir=" + cluster.Write(t, t.TempDir())
	cluster.StopGuest(201)
	stopped := "--proxmox.dir=" + cluster.Write(t, t.TempDir())
	cluster.StartGuest(201)
	cluster.Host("pve3").Maintenance = true
	cluster.StopHost("pve3")
	away := "--proxmox.dir=" + cluster.Write(t, t.TempDir())
	for _, tt := range []struct {
		args []string
		code int
	}{
		{[]string{whole}, 0},
		{[]string{stopped}, 1},
		{[]string{stopped, "--accept=guest_not_running:vmid=201"}, 0},
		{[]string{away}, 1},
		{[]string{"--proxmox.dir=" + t.TempDir()}, 1},
		{[]string{whole, "--host=pve1"}, 2},
	} {
		if got := execute(t, append([]string{"report", "--whole"}, tt.args...)...); got.code != tt.code {
			t.Errorf("%v: got %+v, want exit %d", tt.args, got, tt.code)
		}
	}
}

// drainsOf returns the drains of the first round, and all that the plan says.
func drainsOf(t *testing.T, flags ...string) (drains []string, text string) {
	t.Helper()
	got := execute(t, append([]string{"plan", "--output=json"}, flags...)...)
	var plan struct {
		Rounds []struct {
			Steps []struct{ Action, Command string }
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &plan); err != nil || got.code != 0 {
		t.Fatalf("%v: %+v", err, got)
	}
	for _, step := range plan.Rounds[0].Steps {
		if step.Action == "drain" {
			drains = append(drains, step.Command)
		}
	}
	return drains, got.stdout
}

func TestThePlansDrainCanEnd(t *testing.T) {
	const drain = "kubectl drain w1 --ignore-daemonsets "
	for _, tt := range []struct{ dump, want, says string }{
		{"pod-stuck-terminating", drain + "--timeout=15m --skip-wait-for-delete-timeout=", "default/web-0 should have ended"},
		{"kruise-daemonset-emptydir", drain + "--timeout=15m --delete-emptydir-data", "What pods keep in an emptyDir is lost."},
		{"grace-longer-than-the-drain", drain + "--timeout=75m", `"timeout_seconds": 4500`}, // the pod may take an hour
	} {
		drains, text := drainsOf(t, "--host=a", "--proxmox.dir=testdata/plan/pve", "--proxmox.max-sample-age=0s",
			"--kubernetes.dump=testdata/plan/"+tt.dump+".json")
		if len(drains) != 1 || !strings.HasPrefix(drains[0], tt.want) || !strings.Contains(text, tt.says) {
			t.Errorf("%s: got %q, want %q and %q in:\n%s", tt.dump, drains, tt.want, tt.says, text)
		}
	}
}

func TestThePlansDrainsNameTheirClusters(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	const node = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "w1"},
		"status": {"nodeInfo": {"systemUUID": %q}, "conditions": [{"type": "Ready", "status": "True"}]}}`
	cluster := pvetest.Small()
	config := "kubernetes:\n"
	for i, name := range []string{"blue", "green"} {
		guest := cluster.Guest(101 + 10*i)
		guest.Config = map[string]string{"usb0": "host=1-2"}
		config += fmt.Sprintf("  - {name: %s, dumps: [%q]}\n", name, write(name+".json", fmt.Sprintf(node, guest.UUID)))
	}
	config += fmt.Sprintf("proxmox:\n  - dir: %q\n", cluster.Write(t, t.TempDir()))
	drains, _ := drainsOf(t, "--host=pve1", "--accept=not_checked", "--accept=loss_unknown", "--config.file="+write("config.yml", config))
	if len(drains) != 2 || !strings.HasPrefix(drains[0], "kubectl --context=blue drain w1") ||
		!strings.HasPrefix(drains[1], "kubectl --context=green drain w1") {
		t.Errorf("got %q", drains)
	}
}

func TestPlanRefusesBadScriptFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--timeout-factor=0":    "--timeout-factor must be above 0",
		"--timeout-factor=NaN":  "--timeout-factor must be above 0",
		"--timeout-factor=1e18": "at most 1000",
		"--only-costs=nonsense": "cannot use --only-costs",
	} {
		if got := execute(t, "plan", "--demo", flag); got.code != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want exit 2 and %q", flag, got, want)
		}
	}
}

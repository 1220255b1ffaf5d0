package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

func (l *lab) planned(t *testing.T, hosts ...string) *plan.Plan {
	t.Helper()
	p, err := plan.New(t.Context(), outage.New(l.snapshot(t)), l.planOptions(), hosts...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (l *lab) script(t *testing.T, programs shell.Programs, hosts ...string) string {
	t.Helper()
	var script strings.Builder
	if err := shell.WriteScript(&script, l.planned(t, hosts...), programs); err != nil {
		t.Fatal(err)
	}
	return script.String()
}

// runWithEchoes runs a script with programs that only write down their arguments, each in brackets, and returns those.
// On a host, grep finds whatever a step waits for, and nothing that would hold it up.
func runWithEchoes(t *testing.T, script, host string) string {
	t.Helper()
	dir, work := t.TempDir(), t.TempDir()
	install := func(folder, commands string, names ...string) {
		for _, name := range names {
			text := "#!/bin/sh\n" + `printf '[%s]' "${0##*/}" "$@" >>"$HOME/calls"` + "\n" + commands + "\n"
			if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, folder, name), []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	install("here", "", "kubectl", "exporter")
	install("here", "echo laptop", "hostname")
	install("here", `PATH="$HOME/host:$PATH" exec sh -c "$2"`, "ssh")
	install("host", "", "qm", "pct", "pvesh", "pvecm", "ha-manager", "systemctl", "sysctl", "reboot", "sleep")
	install("host", `printf '%s\n' "$HOST"`, "hostname")
	install("host", `shift 2; exec "$@"`, "flock")
	install("host", `case "$*" in *lock* | *"lrm "* | *stopping | " running " | -qsx*) exit 1 ;; esac`, "grep")

	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir = work
	cmd.Env = []string{"HOME=" + dir, "PATH=" + dir + "/here:" + os.Getenv("PATH"), "PVESTACK_SSH=" + dir + "/here/ssh", "HOST=" + host}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s\nfrom:\n%s", err, out, script)
	}
	if made, _ := os.ReadDir(work); len(made) > 0 {
		t.Errorf("a name has been run as a command:\n%s", script)
	}
	calls, err := os.ReadFile(filepath.Join(dir, "calls"))
	if err != nil {
		t.Fatal(err)
	}
	return string(calls)
}

func TestAScriptKeepsNamesAsWords(t *testing.T) {
	const hostile = `'"$(>made)` + "`>made`" + `;>made *%s\`
	const host, node, file = "pve" + hostile + "1", "node " + hostile, "file " + hostile
	l := newLab()
	l.pin(111)
	l.kube.Node("worker1").Name = node
	l.run("StatefulSet/x\nEND\n>made\n", 100, "worker2", "worker3")
	l.Guest(111).Name = hostile
	l.Host("pve1").Name = host
	for i := range l.Guests {
		if g := &l.Guests[i]; g.Host == "pve1" {
			g.Host = host
		}
	}
	l.kube.Name = "prod\nEND\n>made\n"
	programs := shell.Programs{
		Exporter: "exporter", SourceFlags: []string{"--config.file=" + file},
		Kubectl: map[string][]string{l.kube.Name: {"--context=" + file}},
	}
	calls := runWithEchoes(t, l.script(t, programs, host, "pve2"), host)
	for _, want := range []string{
		"[ssh][" + host + "]",
		"[ha-manager][crm-command][node-maintenance][enable][" + host + "]",
		`["` + host + `":"maintenance"]`,
		"[service vm:200 (" + host + ",]",
		"[kubectl][--context=" + file + "][drain][" + node + "]",
		"[node][" + node + "]",
		"[exporter][report][--host=" + host + "]",
		"[qm][migrate][101][" + host + "]",
		"[--config.file=" + file + "][--output=script]",
	} {
		if !strings.Contains(calls, want) {
			t.Errorf("no %s in:\n%s", want, calls)
		}
	}
}

func TestAPlanAsksForTheTokenThatItDoesNotHold(t *testing.T) {
	l := newLab()
	needsToken := shell.Programs{Exporter: "exporter", TokenVariables: []string{"PVESTACK_PROXMOX_TOKEN"}}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", l.script(t, needsToken, "pve1"))
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "PVESTACK_SSH=false"}
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "PVESTACK_PROXMOX_TOKEN: set it to the API token") {
		t.Errorf("got %v: %s", err, out)
	}

	var checklist strings.Builder
	err := report.WritePlan(&checklist, report.NewPlan(l.planned(t, "pve1"), needsToken), false)
	if err != nil || !strings.Contains(checklist.String(), "environment variable PVESTACK_PROXMOX_TOKEN.") {
		t.Errorf("got %v: %s", err, &checklist)
	}
}

func TestAScriptTellsHostsOfOneNameApart(t *testing.T) {
	l := newLab()
	l.kube = nil
	other := pvetest.Small()
	other.Name = "attic"
	other.Hosts[2].Name = "spare"
	other.Guests = other.Guests[:4]
	other.Replications = nil
	l.others = append(l.others, other)
	if script := l.script(t, programs(), "lab/pve1"); !strings.Contains(script, " reboot lab/pve1 ") {
		t.Errorf("ssh could reach the other pve1:\n%s", script)
	}
	if script := l.script(t, programs(), "lab/pve3"); !strings.Contains(script, " reboot pve3 ") {
		t.Errorf("only one host is named pve3:\n%s", script)
	}
}

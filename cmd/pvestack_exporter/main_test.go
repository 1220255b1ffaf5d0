package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// execute must not be called from parallel tests, since run sets the one logger of klog.
func execute(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	err := run(t.Context(), args, &stdout, &stderr)
	if err != nil {
		stderr.WriteString(err.Error())
	}
	return outcome{exitCode(err), stdout.String(), stderr.String()}
}

func TestBadFlagsExit2WithTheirCause(t *testing.T) {
	t.Setenv("PVESTACK_PROXMOX_TOKEN", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	for args, want := range map[string]string{
		"":                                            "or try --demo",
		"--nope":                                      "unknown long flag",
		"--demo --proxmox.dir=a":                      "not both",
		"--proxmox.dir=a --proxmox.url=b":             "not both",
		"--proxmox.url=127.0.0.1:1":                   "PVESTACK_PROXMOX_TOKEN",
		"--proxmox.url=http://127.0.0.1:1":            "must use https",
		"--proxmox.token-file=a":                      "need --proxmox.url",
		"--config.file=a --kubernetes.name=b":         "move them into the file",
		"--config.file=missing.yml":                   "missing.yml: no such file",
		"--kubernetes.kubeconfig=missing":             "cannot use the kubeconfig",
		"--kubernetes.in-cluster":                     "no in-cluster account",
		"--kubernetes.in-cluster --kubernetes.dump=a": "only one of",
		"--demo --web.config.file=missing.yml":        "--web.config.file",
		"--demo --web.telemetry-path=/pve":            "no other route",
		"--proxmox.url=127.0.0.1:1 --proxmox.token-file=a --proxmox.ca-file=missing": "pve-root-ca.pem",
		"--proxmox.url=127.0.0.1:1 --proxmox.token-file=main.go --config.check":      "does not hold an API token",
	} {
		if got := execute(t, append(strings.Fields(args), "collect")...); got.code != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want exit 2 and %q", args, got, want)
		}
	}
}

func TestHelpVersionAndCheckServeNothing(t *testing.T) {
	for args, want := range map[string]string{
		"--help":                "--[no-]collector.placement",
		"collect --help":        "--timeout",
		"--version":             "pvestack_exporter, version",
		"--demo --config.check": "The config is valid",
	} {
		if got := execute(t, strings.Fields(args)...); got.code != 0 || strings.Count(got.stdout, want) != 1 || got.stderr != "" {
			t.Errorf("%s: got %+v", args, got)
		}
	}
}

func TestCollectPrintsTheRestWhenAPartIsDown(t *testing.T) {
	dir := pvetest.Small().Write(t, t.TempDir())
	got := execute(t, "collect", "--proxmox.dir="+dir, "--proxmox.name=mine", "--kubernetes.dump=missing.json", "--log.format=json")
	seriestest.Parse(t, got.stdout).Want(t, `
		guest_running{pve_cluster="mine",vmid="101"} 1
		source_up{source="kubernetes",kube_cluster="kubernetes",part="nodes"} 0
		exporter_build_info 1`)
	var line struct{ Level, Err, Fix string }
	if err := json.NewDecoder(strings.NewReader(got.stderr)).Decode(&line); err != nil || got.code != 1 || !strings.Contains(line.Err, "missing.json") || line.Fix == "" {
		t.Errorf("exit %d, %v, log:\n%s", got.code, err, got.stderr)
	}
}

func TestDisabledCollectorsAreNotRead(t *testing.T) {
	server := pvetest.NewServer(t, pvetest.Small())
	t.Setenv("PVESTACK_PROXMOX_TOKEN", pvetest.Token)
	args := []string{"collect", "--proxmox.url=" + server.URL("pve1"), "--proxmox.insecure-skip-verify"}
	for _, name := range []string{"host", "guest", "ha", "backup", "replication", "ceph", "system", "placement"} {
		args = append(args, "--no-collector."+name)
	}
	got := execute(t, args...)
	seriestest.Parse(t, got.stdout).Want(t, "storage_info present\n guest_* absent\n source_up{part=\"ha\"} absent")
	for _, call := range server.Calls() {
		if got.code != 0 || call != "/cluster/status" && call != "/cluster/resources" && call != "/access/permissions" {
			t.Errorf("exit %d, after a call to %s", got.code, call)
		}
	}
}

func TestConfigFileJoinsSeveralClusters(t *testing.T) {
	dir := t.TempDir()
	pvetest.Small().Write(t, filepath.Join(dir, "a"))
	pvetest.Large(1, 2).Write(t, filepath.Join(dir, "b"))
	for name, text := range map[string]string{
		"nodes.yml": "kind: Node\nmetadata: {name: cp1}\n---\nkind: Node\nmetadata: {name: odd}",
		"config.yml": `
proxmox: [{name: a, dir: a}, {name: b, dir: b}]
kubernetes: [{dumps: nodes.yml, overrides: [{node: odd, pve_cluster: b, vmid: 1001}]}]`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	seriestest.Parse(t, execute(t, "collect", "--config.file="+filepath.Join(dir, "config.yml")).stdout).Want(t, `
		placement_info{node="cp1",pve_cluster="a",vmid="101",method="name"} 1
		placement_info{node="odd",pve_cluster="b",vmid="1001",method="override"} 1`)
}

package main

import (
	"io"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

func TestMistakesGetAHint(t *testing.T) {
	for args, want := range map[string]string{
		"--collector.ceph=false":       "--no-collector.ceph to turn it off",
		"reprot --demo":                "you may have meant report;",
		"report --kubeconfig=a":        "you may have meant --kubernetes.kubeconfig;",
		"--token-file a":               "you may have meant --proxmox.token-file or --pbs.token-file;",
		"--no-collector.cpeh":          "you may have meant --no-collector.ceph;",
		"--demo --host=pve-a":          "--host goes after the command report or plan;",
		"report --demo --node=pve-a":   "give --host=pve-a",
		"report --demo --host=worker2": "give --node=worker2",
		"--nothing-like-it":            "'--nothing-like-it'; see --help",
	} {
		if got := execute(t, strings.Fields(args)...); got.code != 2 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want exit 2 and %q", args, got, want)
		}
	}
}

func TestHelpLeadsWithExamplesAndOwnFlags(t *testing.T) {
	help := execute(t, "report", "--help").stdout
	rest := help
	for _, next := range []string{"Examples:", "report --demo --host=pve-a", "--host=HOST", "--fail-on", "--proxmox.url"} {
		_, after, found := strings.Cut(rest, next)
		if !found {
			t.Fatalf("%q is missing or too early in:\n%s", next, help)
		}
		rest = after
	}
}

func TestEachCommandHasExamplesThatParse(t *testing.T) {
	commands := []string{""}
	for line := range strings.Lines(execute(t, "--help-man").stdout) {
		if command, ok := strings.CutPrefix(line, ".SS "); ok {
			commands = append(commands, strings.Fields(command)[0])
		}
	}
	if len(commands) < 5 {
		t.Errorf("the man page has only the commands %q", commands)
	}
	for _, command := range commands {
		if len(examples(command)) == 0 {
			t.Errorf("%q has no example", command)
		}
		for _, e := range examples(command) {
			if _, err := parseFlags(strings.Fields(e.Args), io.Discard); err != nil {
				t.Errorf("%s: %v", e.Args, err)
			}
		}
	}
}

func TestManPageStartsWithItsName(t *testing.T) {
	lines := strings.Split(execute(t, "--help-man").stdout, "\n")
	if !strings.HasPrefix(lines[0], ".TH ") || lines[1] != ".SH NAME" || !strings.HasPrefix(lines[2], `pvestack_exporter \- `) {
		t.Errorf("it starts with %q", lines[:3])
	}
}

func TestReportExits1WithAWrongToken(t *testing.T) {
	server := pvetest.NewServer(t, pvetest.Small())
	args := []string{"report", "--proxmox.url=" + server.URL("pve1"), "--proxmox.insecure-skip-verify"}
	t.Setenv("PVESTACK_PROXMOX_TOKEN", pvetest.Token)
	if got := execute(t, args...); got.code != 0 {
		t.Errorf("with the right token: %+v", got)
	}
	t.Setenv("PVESTACK_PROXMOX_TOKEN", pvetest.Token+"0")
	if got := execute(t, args...); got.code != 1 || !strings.Contains(got.stdout, "CRITICAL") {
		t.Errorf("with a wrong token: %+v", got)
	}
}

func TestTerminalGetsNoControlCharacters(t *testing.T) {
	var terminal strings.Builder
	out := &printableLines{out: &terminal}
	for _, b := range []byte("a{name=\"\x1b[2J名\u202e\"} 1\nb 2\n") {
		if _, err := out.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "a{name=\"\ufffd[2J名\ufffd\"} 1\nb 2\n"; terminal.String() != want {
		t.Errorf("got %q, want %q", terminal.String(), want)
	}
}

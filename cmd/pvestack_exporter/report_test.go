package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func TestReportOfTheDemo(t *testing.T) {
	seriestest.Golden(t, "testdata/report_demo.txt", execute(t, "report", "--demo").stdout)
	seriestest.Golden(t, "testdata/report_demo_host.txt", execute(t, "report", "--demo", "--host=pve-a").stdout)
	if out := execute(t, "report", "--demo", "--output=json").stdout; !json.Valid([]byte(out)) || !strings.Contains(out, "Move one to pve-c.") {
		t.Errorf("want the same facts as JSON, got:\n%s", out)
	}
}

func TestReportExitStatus(t *testing.T) {
	// It has a warning, and pve1 holds a guest that is being backed up.
	cluster := pvetest.Small()
	cluster.Guest(201).State = "stopped"
	lab, missing := "--proxmox.dir="+cluster.Write(t, t.TempDir()), "--proxmox.dir="+t.TempDir()
	for _, tt := range []struct {
		args []string
		code int
		text string
	}{
		{[]string{"--demo"}, 0, "CRITICAL"},
		{[]string{"--demo", "--fail-on=critical"}, 1, "1 finding at or above critical"},
		{[]string{lab, "--fail-on=critical"}, 0, "WARNING"},
		{[]string{lab, "--fail-on=warning"}, 1, "WARNING"},
		{[]string{missing, "--fail-on=critical"}, 1, "is down"},
		{[]string{lab, "--host=pve3"}, 0, "Yes"},
		{[]string{lab, "--host=pve1"}, 1, "Only at a cost."},
		{[]string{lab, "--host=pve1", "--fail-on=critical"}, 0, "Only at a cost."},
		{[]string{missing, "--host=pve1", "--fail-on=critical"}, 1, "cannot be known"},
		{[]string{lab, "--host=pve9"}, 2, "pve1, pve2, pve3"},
		{[]string{lab, "--host="}, 2, "--host must name a host"},
		{[]string{lab, "--host=pve1", "--no-collector.placement"}, 2, "needs the placement collector"},
		{[]string{"--kubernetes.dump=" + t.TempDir(), "--host=pve1"}, 2, "needs a Proxmox source"},
		{[]string{lab, "--fail-on=info"}, 2, "warning,critical"},
	} {
		if got := execute(t, append([]string{"report"}, tt.args...)...); got.code != tt.code || !strings.Contains(got.stdout+got.stderr, tt.text) {
			t.Errorf("%v: got %+v, want exit %d and %q", tt.args, got, tt.code, tt.text)
		}
	}
}

func TestReportColor(t *testing.T) {
	for _, tt := range []struct {
		terminal      bool
		noColor, term string
		want          bool
	}{{true, "", "xterm", true}, {false, "", "xterm", false}, {true, "0", "xterm", false}, {true, "", "dumb", false}} {
		env := map[string]string{"NO_COLOR": tt.noColor, "TERM": tt.term}
		if got := wantsColor(tt.terminal, func(name string) string { return env[name] }); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}

func TestReportProgressSharesStderrWithTheLog(t *testing.T) {
	const first, second = "Loading the sources: 1s, 90 lookups to go", "Loading the sources: 3s, 1 lookup to go"
	blank := func(line string) string { return "\r" + strings.Repeat(" ", len(line)) + "\r" }
	for terminal, want := range map[bool]string{
		true:  first + blank(first) + "name=a\uFFFDb\n" + second + blank(second),
		false: "name=a\uFFFDb\n" + second + "\n",
	} {
		var out strings.Builder
		c := &console{out: &out, terminal: terminal}
		c.progress(health.Progress{Pending: 100}, 20*time.Millisecond)
		c.progress(health.Progress{Pending: 90}, time.Second)
		if _, err := c.Write([]byte("name=a\u202eb\n")); err != nil {
			t.Fatal(err)
		}
		c.progress(health.Progress{Pending: 1}, 3*time.Second)
		c.erase()
		if out.String() != want {
			t.Errorf("on a terminal %v: got %q, want %q", terminal, out.String(), want)
		}
	}
}

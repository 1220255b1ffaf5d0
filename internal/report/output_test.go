package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func wantToFit(t *testing.T, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if width := lipgloss.Width(line); width > 100 {
			t.Errorf("a line takes %d columns: %s", width, line)
		}
	}
}

func TestText(t *testing.T) {
	for name, change := range map[string]func(*lab){
		"proxmox_alone":    func(l *lab) { l.kube, l.Host("pve3").Offline = nil, true },
		"kubernetes_alone": func(l *lab) { l.Cluster = nil; l.notReady("worker2"); l.run("Deployment/web", 5000, "worker1") },
		"proxmox_down":     func(l *lab) { l.after = proxmoxDown; l.removeNodes("cp1", "cp2", "cp3") },
		"large": func(l *lab) {
			l.Cluster, l.kube = pvetest.Large(32, 10_000), newKube()
			l.BackupJobs, l.Guest(10_998).State = nil, "stopped"
			for i := range 1000 {
				l.addNode(fmt.Sprint("node-", i), pvetest.UUID(1000+11*i))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab()
			change(l)
			r := l.report(t)
			plain, colored := text(t, r, false), text(t, r, true)
			seriestest.Golden(t, "testdata/"+name+".txt", plain)
			wantToFit(t, plain)
			if colored == plain || strings.Join(strings.Fields(ansi.Strip(colored)), " ") != strings.Join(strings.Fields(plain), " ") {
				t.Errorf("color should add to the text and change none of it:\n%s", colored)
			}
		})
	}
}

func TestJSON(t *testing.T) {
	l := newLab()
	l.keepHosts(2)
	l.Guests = []pvetest.Guest{*l.Guest(111), *l.Guest(112)}
	l.removeNodes("cp1", "cp2", "cp3", "worker2")
	l.Host("pve2").Age = 600
	l.run("Deployment/web", 250, "worker1")
	fail(l.kube.Parts, kube.PartEvents)
	l.kube.Known.Events = false
	seriestest.Golden(t, "testdata/stack.json", jsonOf(t, l.report(t)))

	detail, err := report.Detail(l.snapshot(t), l.options(), "prod", "worker1")
	if err != nil {
		t.Fatal(err)
	}
	seriestest.Golden(t, "testdata/node.json", jsonOf(t, detail))
}

func TestJSONIsNotSummarized(t *testing.T) {
	l := &lab{Cluster: pvetest.Large(3, 200)}
	l.BackupJobs = nil
	out := jsonOf(t, l.report(t))
	if guests, findings := strings.Count(out, `"name": "vm-`), strings.Count(out, "guest_no_backup"); guests != 200 || findings != 200 {
		t.Errorf("got %d guests and %d findings, want 200 of each", guests, findings)
	}
}

func TestNamesStayText(t *testing.T) {
	const hostile = "a\x1b[2J\r\a\x7f\u009b\u202e\u2066\u2028z"
	name := hostile + "\n\t" + strings.Repeat("名", 120)
	l := newLab()
	l.addNode(name, pvetest.UUID(7))
	l.notReady(name)
	l.run("Deployment/"+name, 100, "worker1", "worker1")
	l.kube.Name = name
	l.after = func(s *proxmox.Snapshot) {
		s.Name, s.Cluster.Guest(201).Name, s.Cluster.Guest(201).State = name, name, name
		fail(s.Parts, proxmox.PartBackup)
		s.Parts.Failure(proxmox.PartBackup).Cause = name
	}
	r := l.report(t)
	plain, encoded := text(t, r, false), jsonOf(t, r)
	wantToFit(t, plain)
	for _, out := range []string{plain, encoded} {
		if i := strings.IndexAny(out, "\x1b\r\a\t\x7f\u009b\u202e\u2066\u2028"); i >= 0 {
			t.Errorf("a control character got through: %.40q", out[i:])
		}
	}
	var decoded struct{ Findings []report.Subject }
	if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || decoded.Findings[0].PVECluster != name {
		t.Errorf("JSON should keep the name as it is: %v, %+v", err, decoded)
	}
}

func TestDisabledCollectorsShowNothing(t *testing.T) {
	for collector, secret := range map[string]string{
		"host": "137438953472", "guest": "dns", "storage": "nas", "ha": `"maintenance": true`, "backup": "guest_no_backup",
		"node": "control-plane", "gameserver": "arena", "placement": `"method"`,
	} {
		l := newLab()
		l.BackupJobs, l.Storages[1].Used, l.Host("pve2").Maintenance = nil, 3999*gib, true
		l.kube.Games = kruise.Neutral([]kruise.Set{{Name: "arena", Servers: []kruise.Server{{State: "Crash"}}}})
		on := jsonOf(t, l.report(t))
		l.off = []string{collector}
		r := l.report(t)
		if !strings.Contains(on, secret) || strings.Contains(jsonOf(t, r)+text(t, r, false), secret) {
			t.Errorf("%q should show with the %s collector, and only with it", secret, collector)
		}
	}
}

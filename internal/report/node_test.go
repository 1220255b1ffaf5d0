package report_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// noisyLab has a VM on pve2 that takes 23 cores. change gets the host once it has been read.
func noisyLab(change func(*proxmox.Cluster, *proxmox.HostStats)) *lab {
	l := newLab()
	l.Guests = append(l.Guests, pvetest.Guest{VMID: 300, Name: "ci", Host: "pve2", CPUs: 25, CPU: 0.92, Memory: 32 * gib, MemoryUsed: 30 * gib})
	l.Guest(112).Pressure = 48
	l.after = func(s *proxmox.Snapshot) { change(s.Cluster, &s.Cluster.Host("pve2").Stats) }
	return l
}

func starveCPU(_ *proxmox.Cluster, h *proxmox.HostStats) { h.Pressure.CPUSome = maybe.Of(62) }

func beforePVE9(cpu, ioWait float64) func(*proxmox.Cluster, *proxmox.HostStats) {
	return func(c *proxmox.Cluster, h *proxmox.HostStats) {
		h.Pressure, h.CPURatio, h.IOWait = proxmox.Pressure{}, maybe.Of(cpu), maybe.Of(ioWait)
		for i := range c.Guests {
			c.Guests[i].Stats.Pressure = proxmox.Pressure{}
		}
	}
}

func only(findings []report.Finding, prefixes ...string) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Check, prefix) })
	})
}

func TestHostPressure(t *testing.T) {
	for name, tt := range map[string]struct {
		change func(*proxmox.Cluster, *proxmox.HostStats)
		off    []string
		want   []string
	}{
		"CPU": {change: starveCPU, want: []string{
			"warning host_pressure Host pve2 keeps tasks waiting for CPU 62% of the time. " +
				"Busiest: VM 300 (ci) with 23 cores, VM 112 (worker2) with 2 cores and VM 102 (cp2) with 0.5 cores. It slows node worker2 (waits 48%). Give",
		}},
		"at the thresholds": {change: func(_ *proxmox.Cluster, h *proxmox.HostStats) {
			h.Pressure = proxmox.Pressure{CPUSome: maybe.Of(40), IOSome: maybe.Of(40), MemorySome: maybe.Of(10)}
		}},
		"busy, and nothing waits": {change: func(_ *proxmox.Cluster, h *proxmox.HostStats) { h.CPURatio, h.IOWait = maybe.Of(0.99), maybe.Of(0.5) }},
		"memory": {
			change: func(_ *proxmox.Cluster, h *proxmox.HostStats) { h.Pressure.MemorySome = maybe.Of(11) },
			want:   []string{"for memory 11% of the time. Busiest: VM 300 (ci) with 30 GiB,"},
		},
		"I/O, from one sample": {
			change: func(_ *proxmox.Cluster, h *proxmox.HostStats) { h.Pressure.IOSome = maybe.Of(41) },
			want:   []string{"for I/O 41% of the time. Which guest is busiest takes a second sample."},
		},
		"I/O, from two": {
			change: func(c *proxmox.Cluster, h *proxmox.HostStats) {
				h.Pressure.IOSome, c.Guest(201).Stats.Rates.Disk, c.Guest(300).Stats.Rates.Disk = maybe.Of(41), maybe.Of(300<<20), maybe.Of(0)
			},
			want: []string{"Busiest: CT 201 (dns) with 300 MiB/s. It slows"},
		},
		"before PVE 9": {change: beforePVE9(0.91, 0.21), want: []string{
			"Host pve2 uses 91% of its CPUs. Busiest: VM 300 … It slows node cp2 and node worker2.", "Host pve2 spends 21% of its CPU time waiting for I/O.",
		}},
		"before PVE 9, at the thresholds": {change: beforePVE9(0.9, 0.2)},
		"in maintenance": {change: func(c *proxmox.Cluster, h *proxmox.HostStats) {
			starveCPU(c, h)
			c.Host("pve2").Maintenance = maybe.Yes
		}},
		"without the guest collector": {change: starveCPU, off: []string{"guest"}, want: []string{"62% of the time. It slows node cp2 and node worker2."}},
	} {
		t.Run(name, func(t *testing.T) {
			l := noisyLab(tt.change)
			l.off = tt.off
			wantFindings(t, only(l.report(t).Findings, "host_pressure"), tt.want...)
		})
	}
}

func TestNodeText(t *testing.T) {
	for name, change := range map[string]func(*proxmox.Cluster, *proxmox.HostStats){
		"node_before_pve9": beforePVE9(0.97, 0.04),
		"node_noisy": func(c *proxmox.Cluster, h *proxmox.HostStats) {
			starveCPU(c, h)
			c.Guest(300).Stats.Rates = proxmox.Rates{Disk: maybe.Of(1 << 20), Network: maybe.Of(90 << 20)}
			c.Guest(201).Stats.Rates = proxmox.Rates{Disk: maybe.Of(3 << 20), Network: maybe.Of(10 << 20)}
		},
	} {
		l := noisyLab(change)
		for i := range 5 {
			l.Guests = append(l.Guests, pvetest.Guest{VMID: 400 + i, Name: fmt.Sprint("app", i), Host: "pve2", CPUs: 4, CPU: 0.75, Memory: gib, MemoryUsed: gib})
		}
		r, err := report.ForNode(l.snapshot(t), l.options(), "", "worker2")
		if err != nil {
			t.Fatal(err)
		}
		r.Findings = only(r.Findings, "host_pressure")
		var out strings.Builder
		if err := report.WriteNodeText(&out, r, false); err != nil {
			t.Fatal(err)
		}
		wantToFit(t, out.String())
		seriestest.Golden(t, "testdata/"+name+".txt", out.String())
	}
}

func TestFindingsOfANode(t *testing.T) {
	l := noisyLab(starveCPU)
	l.notReady("worker2")
	l.notReady("worker3")
	l.Guest(112).State, l.Guest(201).State, l.Guest(101).Host = "stopped", "stopped", "pve2"
	r, err := report.ForNode(l.snapshot(t), l.options(), "prod", "worker2")
	if err != nil {
		t.Fatal(err)
	}
	wantFindings(t, r.Findings, "host_pressure", "guest_not_running VM 112", "node_not_ready Node worker2")
}

func TestForNodeSaysWhyNot(t *testing.T) {
	l, twin := newLab(), newLab()
	twin.kube.Name = "twin"
	twin.removeNodes("worker1")
	snapshot := l.snapshot(t)
	snapshot.Kubernetes, snapshot.Placement = append(snapshot.Kubernetes, twin.kube), nil
	for name, want := range map[[2]string]string{
		{"", "cp1"}: "one of: prod/cp1, twin/cp1", {"", "cp9"}: `"cp9" in prod or twin`, {"twin", "worker1"}: `"worker1" in twin`, {"test", "cp1"}: "those are: prod, twin",
	} {
		if _, err := report.ForNode(snapshot, l.options(), name[0], name[1]); !errors.Is(err, report.ErrNoSuchNode) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", name, err, want)
		}
	}
	twin.kube.Known.Nodes = false
	fail(twin.kube.Parts)
	if _, err := report.ForNode(snapshot, l.options(), "", "cp9"); err == nil || errors.Is(err, report.ErrNoSuchNode) || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("a cluster that is down may have any node, but got %v", err)
	}
}

func TestDegradedControlPlaneNeedsNoProxmox(t *testing.T) {
	for name, change := range map[string]func(*lab){
		"no source": func(l *lab) { l.Cluster = nil }, "down": func(l *lab) { l.after = proxmoxDown }, "no placement": func(l *lab) { l.off = []string{"placement"} },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab()
			l.notReady("cp2")
			l.notReady("cp3")
			change(l)
			wantFindings(t, only(l.report(t).Findings, check.ControlPlaneDegraded), "critical … Bring back cp2 and cp3.")
		})
	}
}

func TestWhatWentDownWithAHost(t *testing.T) {
	l := newLab()
	l.run("Deployment/web", 100, "worker3", "worker1")
	l.run("Deployment/cart", 100, "worker3", "worker3")
	l.run("StatefulSet/db", 100, "worker3")
	l.run("Deployment/elsewhere", 100, "worker1", "worker2")
	worker3 := l.kube.Node("worker3")
	worker3.Allocation.Pods[3].Terminating = true
	worker3.Allocation = kube.NewAllocation(worker3.Allocation.Pods)
	l.kube.Games = kruise.Neutral([]kruise.Set{{Namespace: "games", Name: "arena", Servers: []kruise.Server{
		{Node: "worker3", OpsState: "Allocated"}, {Node: "worker3", OpsState: "None"}, {Node: "worker2", OpsState: "Allocated"},
	}}})
	l.Host("pve3").Offline = true
	l.notReady("cp3")
	l.notReady("worker3")
	l.notReady("worker2")
	r := l.report(t)
	r.Findings = only(r.Findings, "host_offline", "node_not_ready")

	o := r.Outline(report.Limits{})
	if o.Headline != "1 critical, 1 warning" || len(o.Groups) != 2 {
		t.Fatalf("want the host, and the node of another host; got %s: %+v", o.Headline, o.Groups)
	}
	var beneath []report.Finding
	for _, g := range o.Groups[0].Beneath {
		beneath = append(beneath, g.Shown...)
	}
	wantFindings(t, beneath,
		"critical … Deployment shop/cart is down: it had 2 pods on pve3", "critical … StatefulSet shop/db is down: it had 1 pod",
		"GameServerSet games/arena had 2 game servers on pve3, 1 occupied.", "Node cp3", "Node worker3",
		"info … Deployment shop/web had pods on pve3 too", "VM 103 (cp3), VM 113 (worker3) and VM 202 (old)")
	if out := text(t, r, false); !strings.Contains(out, "\n          - StatefulSet shop/db is down") {
		t.Errorf("got:\n%s", out)
	}

	l.Host("pve3").Maintenance = true
	wantFindings(t, only(l.report(t).Findings, "host_offline"))
}

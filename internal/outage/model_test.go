package outage_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgregory.net/rapid"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// The model knows the truth from the start, and answers by taking hosts away
// and counting again. The exporter has to find it all out from files.

type modelNode struct {
	host                     string // empty for bare metal
	guestRuns                bool
	role                     string
	ready, cordoned, tainted bool
	cpus                     int
	pods                     []modelPod
}

type modelPod struct {
	kind, owner string
	cpus        int
	ready       bool
}

type model struct {
	pve   *pvetest.Cluster
	nodes []modelNode
}

func drawModel(t *rapid.T) model {
	m := model{pve: &pvetest.Cluster{Name: "x"}}
	oneIn := func(n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
	hosts := []string{""}
	for i := range rapid.IntRange(1, 5).Draw(t, "hosts") {
		hosts = append(hosts, fmt.Sprint("h", i))
		m.pve.Hosts = append(m.pve.Hosts, pvetest.Host{
			Name: hosts[i+1], CPUs: 1, Memory: 64 * pvetest.GiB, MemoryUsed: rapid.Int64Range(1, 64).Draw(t, "used") * pvetest.GiB,
			Votes: rapid.IntRange(1, 3).Draw(t, "votes"), Offline: i > 0 && oneIn(6, "offline"), Maintenance: oneIn(6, "maintenance"),
		})
	}
	m.pve.NoQuorum = !m.quorate()
	// One HA resource makes the manager, and so maintenance, exist.
	m.pve.Guests = []pvetest.Guest{{VMID: 99, Host: "h0", State: "stopped", HA: "stopped"}}
	for i := range rapid.IntRange(1, 9).Draw(t, "nodes") {
		n := modelNode{
			host: rapid.SampledFrom(hosts).Draw(t, "host"), role: rapid.SampledFrom([]string{"worker", "control-plane", "master", "control-plane", "etcd"}).Draw(t, "role"),
			ready: !oneIn(5, "not ready"), cordoned: oneIn(5, "cordoned"), tainted: oneIn(5, "tainted"), cpus: rapid.IntRange(1, 8).Draw(t, "cpus"),
		}
		for range rapid.IntRange(0, 4).Draw(t, "pods") {
			n.pods = append(n.pods, modelPod{
				kind:  rapid.SampledFrom([]string{"Deployment", "StatefulSet", "GameServerSet", "DaemonSet", "Node", "Job"}).Draw(t, "kind"),
				owner: rapid.SampledFrom([]string{"a", "b-1"}).Draw(t, "owner"), cpus: rapid.IntRange(0, 3).Draw(t, "request"), ready: !oneIn(4, "pod not ready"),
			})
		}
		n.guestRuns = !oneIn(3, "stopped")
		m.nodes = append(m.nodes, n)
		if n.host != "" {
			m.pve.Guests = append(m.pve.Guests, pvetest.Guest{
				VMID: 100 + i, Host: n.host, UUID: pvetest.UUID(100 + i), Memory: int64(n.cpus) * 4 * pvetest.GiB, Snapshots: []int64{1},
				HA: rapid.SampledFrom([]string{"", "started", "ignored"}).Draw(t, "ha"), State: map[bool]string{true: "running", false: "stopped"}[n.guestRuns],
			})
		}
	}
	return m
}

func (m model) dump() string {
	var dump strings.Builder
	dump.WriteString(`{"kind": "PodList", "items": []}`)
	for i, n := range m.nodes {
		taints, uuid := "", pvetest.UUID(100+i)
		if n.tainted {
			taints = `{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}`
		}
		if n.host == "" {
			uuid = pvetest.UUID(0) // which every VM's snapshot section has too
		}
		fmt.Fprintf(&dump, `{"kind": "Node", "metadata": {"name": "n%d", "labels": {"node-role.kubernetes.io/%s": ""}}, "spec": {"unschedulable": %t, "taints": [%s]},
			"status": {"allocatable": {"cpu": %d}, "nodeInfo": {"systemUUID": %q}, "conditions": [{"type": "Ready", "status": %q}]}}`,
			i, n.role, n.cordoned, taints, n.cpus, uuid, map[bool]string{true: "True", false: "False"}[n.ready])
		for j, p := range n.pods {
			kind, owner, labels := p.kind, p.owner, map[string]string{}
			switch kind {
			case "Deployment":
				hash := fmt.Sprint("hash", j%2) // as in a rollout
				kind, owner, labels["pod-template-hash"] = "ReplicaSet", owner+"-"+hash, hash
			case "GameServerSet":
				kind, labels["game.kruise.io/owner-gss"] = "StatefulSet", owner
			}
			encoded, _ := json.Marshal(labels)
			fmt.Fprintf(&dump, `{"kind": "Pod", "metadata": {"name": "p%d-%d", "labels": %s, "ownerReferences": [{"kind": %q, "name": %q, "controller": true}]},
				"spec": {"nodeName": "n%[1]d", "containers": [{"resources": {"requests": {"cpu": %[6]d}}}]},
				"status": {"conditions": [{"type": "Ready", "status": %[7]q}]}}`, i, j, encoded, kind, owner, p.cpus, map[bool]string{true: "True", false: "False"}[p.ready])
		}
	}
	return dump.String()
}

func (m model) without(hosts ...string) []modelNode {
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n modelNode) bool { return slices.Contains(hosts, n.host) })
}

func (m model) quorate(lost ...string) bool {
	balance := 0
	for _, h := range m.pve.Hosts {
		if h.Offline || slices.Contains(lost, h.Name) {
			balance -= h.Votes
		} else {
			balance += h.Votes
		}
	}
	return balance > 0
}

func (m model) works(n modelNode) bool {
	return n.ready && (n.host == "" || n.guestRuns && !m.pve.Host(n.host).Offline)
}

// controlPlaneSurvives is unknown if it differs between the best case and the
// worst, in which the nodes that only seem Ready are down.
func (m model) controlPlaneSurvives(lost ...string) maybe.Bool {
	survives := func(up func(modelNode) bool) bool {
		all, left := map[bool]int{}, map[bool]int{} // by whether it is etcd
		for _, n := range m.nodes {
			if n.role == "worker" {
				continue
			}
			all[n.role == "etcd"]++
			if up(n) && !slices.Contains(lost, n.host) {
				left[n.role == "etcd"]++
			}
		}
		if all[true] == 0 {
			return left[false] > all[false]/2
		}
		return left[true] > all[true]/2 && (all[false] == 0 || left[false] > 0)
	}
	best, worst := survives(func(n modelNode) bool { return n.ready }), survives(m.works)
	if best != worst || !slices.ContainsFunc(m.nodes, func(n modelNode) bool { return n.role != "worker" }) {
		return maybe.Unknown
	}
	return maybe.Is(best)
}

func (m model) cpuHeadroom(lost ...string) float64 {
	room := 0
	for _, n := range m.nodes {
		free, movable := n.cpus, 0
		for _, p := range n.pods {
			free -= p.cpus
			if p.kind != "DaemonSet" && p.kind != "Node" {
				movable += p.cpus
			}
		}
		if n.tainted {
			continue
		}
		if slices.Contains(lost, n.host) {
			room -= movable
		} else if n.ready && !n.cordoned && free > 0 {
			room += free
		}
	}
	return float64(room)
}

func (m model) guestHeadroom(haOnly bool, lost ...string) maybe.Float {
	room, known := int64(0), !m.pve.NoQuorum
	for _, h := range m.pve.Hosts {
		if slices.Contains(lost, h.Name) {
			known = known && !h.Offline
		} else if !h.Offline && !h.Maintenance {
			room += h.Memory - h.MemoryUsed
		}
	}
	for _, g := range m.pve.Guests {
		if slices.Contains(lost, g.Host) && g.State == "running" && (!haOnly || g.HA == "started") {
			room -= g.Memory
		}
	}
	return maybe.Of(float64(room)).If(known)
}

// stoppedWorkloads returns the number of pods of each workload that stops.
func (m model) stoppedWorkloads(lost ...string) map[[2]string]int {
	pods, podsLeft, served, servedStill := map[[2]string]int{}, map[[2]string]bool{}, map[[2]string]bool{}, map[[2]string]bool{}
	for _, n := range m.nodes {
		for _, p := range n.pods {
			key, left := [2]string{p.kind, p.owner}, !slices.Contains(lost, n.host)
			pods[key]++
			podsLeft[key] = podsLeft[key] || left
			served[key] = served[key] || m.works(n) && p.ready
			servedStill[key] = servedStill[key] || m.works(n) && p.ready && left
		}
	}
	maps.DeleteFunc(pods, func(key [2]string, _ int) bool {
		return slices.Contains([]string{"DaemonSet", "Node", "Job"}, key[0]) || servedStill[key] || podsLeft[key] && !served[key]
	})
	return pods
}

// series returns what a scrape should say of each host.
func (m model) series() string {
	var want strings.Builder
	for _, h := range m.pve.Hosts {
		expect := func(metric, labels string, value maybe.Float) {
			text := "absent"
			if value.Known() {
				text = fmt.Sprint(value.Value())
			}
			fmt.Fprintf(&want, "%s{pve_host=%q,%s} %s\n", metric, h.Name, labels, text)
		}
		survives := m.controlPlaneSurvives(h.Name)
		assumed := survives == maybe.Yes && m.controlPlaneSurvives(h.Name, "") != maybe.Yes
		expect("host_loss_control_plane_survives", "", survives.Float().If(!assumed))
		expect("host_loss_quorum_survives", "", maybe.Is(m.quorate(h.Name)).Float().If(!m.pve.NoQuorum))
		expect("placement_nodes", "", maybe.Of(float64(len(m.nodes)-len(m.without(h.Name)))))
		expect("host_loss_headroom", `resource="cpu"`, maybe.Of(m.cpuHeadroom(h.Name)))
		expect("host_loss_guest_headroom_bytes", `guests="all"`, m.guestHeadroom(false, h.Name))
		expect("host_loss_guest_headroom_bytes", `guests="ha"`, m.guestHeadroom(true, h.Name))
		stopped, single := m.stoppedWorkloads(h.Name), 0.0
		for _, kind := range []string{"Deployment", "StatefulSet", "GameServerSet"} {
			for _, owner := range []string{"a", "b-1"} {
				pods := stopped[[2]string{kind, owner}]
				if pods == 1 {
					single++
				}
				expect("host_loss_workload_down", fmt.Sprintf("workload_kind=%q,workload=%q", kind, owner), maybe.Of(1).If(pods > 1))
			}
		}
		expect("host_loss_single_pod_workloads", "", maybe.Of(single))
	}
	return want.String()
}

// answers are what is compared for a set of hosts.
type answers struct {
	Quorum, ControlPlane maybe.Bool
	CPU                  float64
	Memory, HAMemory     maybe.Float
	Workloads            map[[2]string]int
}

func (m model) answers(lost []string) answers {
	a := answers{
		ControlPlane: m.controlPlaneSurvives(lost...), CPU: m.cpuHeadroom(lost...), Workloads: m.stoppedWorkloads(lost...),
		Memory: m.guestHeadroom(false, lost...), HAMemory: m.guestHeadroom(true, lost...),
	}
	if !m.pve.NoQuorum {
		a.Quorum = maybe.Is(m.quorate(lost...))
	}
	return a
}

func answersOf(o *outage.Outcome) answers {
	p, k := o.Proxmox[0], o.Kubernetes[0]
	a := answers{
		Quorum: p.QuorumSurvives, Memory: p.Headroom, HAMemory: p.HAHeadroom,
		ControlPlane: k.ControlPlane.Survives, CPU: k.Headroom.Get(kube.CPU).Base(), Workloads: map[[2]string]int{},
	}
	for _, w := range k.Workloads {
		a.Workloads[[2]string{w.Kind, w.Name}] = w.Pods
	}
	return a
}

func TestOutagesAgreeWithAPlainModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("20261225"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		m := drawModel(r)
		e := stacktest.Launch(t, &config.Config{
			Proxmox:    []config.Proxmox{{Dir: "pve", FS: m.pve.Files()}},
			Kubernetes: []config.Kubernetes{{Dumps: config.List{"."}, FS: stacktest.Files(map[string]string{"all.json": m.dump()})}},
		})
		if err := e.Scrape(t).Check(m.series()); err != nil {
			r.Fatal(err)
		}
		snapshot := e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
		outages, hosts := outage.New(snapshot), snapshot.Placement.Hosts
		for set := 1; set < 1<<len(hosts); set++ {
			var scenario outage.Scenario
			var lost []string
			for i := range hosts {
				if set&(1<<i) != 0 {
					scenario.Hosts, lost = append(scenario.Hosts, outage.TargetOf(&hosts[i])), append(lost, hosts[i].Name)
				}
			}
			got, want := outages.Assess(scenario), m.answers(lost)
			if diff := cmp.Diff(want, answersOf(got)); diff != "" {
				r.Fatalf("without %v (-want +got):\n%s", lost, diff)
			}
			quorumLost := want.Quorum != maybe.Yes && len(hosts) > 1
			if got.Safe() == maybe.Yes && (quorumLost || want.ControlPlane == maybe.No || len(want.Workloads) > 0) {
				r.Fatalf("a yes without %v, against %+v", lost, want)
			}
		}
	})
}

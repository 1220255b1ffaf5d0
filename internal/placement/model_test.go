package placement_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// The model knows the truth from the start, and answers by taking a host away
// and counting again. The exporter has to find it all out from files.

type modelNode struct {
	host                     string // empty for bare metal
	role                     string
	ready, cordoned, tainted bool
	cpus                     int
	pods                     []modelPod
}

type modelPod struct {
	kind, owner string
	cpus        int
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
	m.pve.NoQuorum = !m.quorate("")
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
				owner: rapid.SampledFrom([]string{"a", "b-1"}).Draw(t, "owner"), cpus: rapid.IntRange(0, 3).Draw(t, "request"),
			})
		}
		m.nodes = append(m.nodes, n)
		if n.host != "" {
			m.pve.Guests = append(m.pve.Guests, pvetest.Guest{
				VMID: 100 + i, Host: n.host, UUID: pvetest.UUID(100 + i), Memory: int64(n.cpus) * 4 * pvetest.GiB, Snapshots: []int64{1},
				HA: rapid.SampledFrom([]string{"", "started", "ignored"}).Draw(t, "ha"), State: rapid.SampledFrom([]string{"running", "stopped"}).Draw(t, "state"),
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
				"spec": {"nodeName": "n%[1]d", "containers": [{"resources": {"requests": {"cpu": %[6]d}}}]}}`, i, j, encoded, kind, owner, p.cpus)
		}
	}
	return dump.String()
}

func (m model) quorate(lost string) bool {
	balance := 0
	for _, h := range m.pve.Hosts {
		if h.Offline || h.Name == lost {
			balance -= h.Votes
		} else {
			balance += h.Votes
		}
	}
	return balance > 0
}

func (m model) without(hosts ...string) []modelNode {
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n modelNode) bool { return slices.Contains(hosts, n.host) })
}

func (m model) controlPlaneSurvives(lost string) string {
	roles := []string{"control-plane", "master"}
	if slices.ContainsFunc(m.nodes, func(n modelNode) bool { return n.role == "etcd" }) {
		roles = []string{"etcd"}
	}
	members := func(nodes []modelNode, mustBeReady bool) int {
		return len(slices.DeleteFunc(nodes, func(n modelNode) bool { return !slices.Contains(roles, n.role) || mustBeReady && !n.ready }))
	}
	// An unmatched node may be on the lost host or elsewhere.
	all := members(m.without(), false)
	best, worst := members(m.without(lost), true) > all/2, members(m.without(lost, ""), true) > all/2
	if all == 0 || best != worst {
		return "absent"
	}
	return digit(best)
}

func (m model) cpuHeadroom(lost string) int {
	room := 0
	for _, n := range m.nodes {
		free, movable := n.cpus, 0
		for _, p := range n.pods {
			if free -= p.cpus; p.kind != "DaemonSet" && p.kind != "Node" {
				movable += p.cpus
			}
		}
		switch {
		case n.tainted:
		case n.host == lost:
			room -= movable
		case n.ready && !n.cordoned && free > 0:
			room += free
		}
	}
	return room
}

func (m model) guestHeadroom(lost pvetest.Host, haOnly bool) string {
	if lost.Offline || m.pve.NoQuorum {
		return "absent"
	}
	var room int64
	for _, h := range m.pve.Hosts {
		if h != lost && !h.Offline && !h.Maintenance {
			room += h.Memory - h.MemoryUsed
		}
	}
	for _, g := range m.pve.Guests {
		if g.Host == lost.Name && g.State == "running" && (!haOnly || g.HA == "started") {
			room -= g.Memory
		}
	}
	return fmt.Sprint(room)
}

func replicas(nodes []modelNode, kind, owner string) (count int) {
	for _, n := range nodes {
		for _, p := range n.pods {
			if p.kind == kind && p.owner == owner {
				count++
			}
		}
	}
	return count
}

func digit(b bool) string { return map[bool]string{true: "1", false: "0"}[b] }

func (m model) expectations() string {
	var want strings.Builder
	for _, h := range m.pve.Hosts {
		expect := func(metric, labels, value string) {
			fmt.Fprintf(&want, "%s{pve_host=%q,%s} %s\n", metric, h.Name, labels, value)
		}
		if m.pve.NoQuorum {
			expect("host_loss_quorum_survives", "", "absent")
		} else {
			expect("host_loss_quorum_survives", "", digit(m.quorate(h.Name)))
		}
		expect("placement_nodes", "", fmt.Sprint(len(m.nodes)-len(m.without(h.Name))))
		expect("host_loss_control_plane_survives", "", m.controlPlaneSurvives(h.Name))
		expect("host_loss_headroom", `resource="cpu"`, fmt.Sprint(m.cpuHeadroom(h.Name)))
		expect("host_loss_guest_headroom_bytes", `guests="all"`, m.guestHeadroom(h, false))
		expect("host_loss_guest_headroom_bytes", `guests="ha"`, m.guestHeadroom(h, true))
		single := 0
		for _, kind := range []string{"Deployment", "StatefulSet", "GameServerSet"} {
			for _, owner := range []string{"a", "b-1"} {
				down, before := "absent", replicas(m.nodes, kind, owner)
				if replicas(m.without(h.Name), kind, owner) == 0 && before == 1 {
					single++
				} else if replicas(m.without(h.Name), kind, owner) == 0 && before > 1 {
					down = "1"
				}
				expect("host_loss_workload_down", fmt.Sprintf("workload_kind=%q,workload=%q", kind, owner), down)
			}
		}
		expect("host_loss_single_pod_workloads", "", fmt.Sprint(single))
	}
	return want.String()
}

func TestHostLossAgreesWithAPlainModel(t *testing.T) {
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
		if err := e.Scrape(t).Check(m.expectations()); err != nil {
			r.Fatal(err)
		}
	})
}

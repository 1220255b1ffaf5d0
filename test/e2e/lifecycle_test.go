package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func nodeEvent(node string, count int) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Event, metadata: {name: %[1]s.1, namespace: default}, involvedObject: {kind: Node, name: %[1]s}, reason: Rebooted, type: Warning, count: %d}
`, node, count)
}

func TestDeletedObjectsLeaveNoSeriesInPrometheus(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.InstallGameCRDs(t)
	k.AddNodes(t, rig.Node("cp1", pvetest.UUID(101)), rig.Node("doomed", pvetest.UUID(111)))
	k.AddPods(t, rig.Pod("doomed-0", "doomed", "cpu=1"))
	k.Kubectl(t, nodeEvent("doomed", 4)+rig.GameServerSet("doomed", 1, 1)+rig.GameServer("kept-0", "kept", "Ready", "None"), "apply", "-f", "-")
	cluster := pvetest.Small()
	dir := cluster.Write(t, t.TempDir())
	e := rig.StartExporter(t, k.Flag(), "--proxmox.dir="+dir, "--proxmox.max-sample-age=0s")
	p := rig.StartPrometheus(t, fmt.Sprintf("scrape_configs: [{job_name: pvestack, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", e.Address), t.TempDir())

	k.Kubectl(t, nodeEvent("doomed", 6)+rig.GameServer("doomed-0", "doomed", "Ready", "Allocated"), "apply", "-f", "-")
	e.Await(t, soon, `
		node_events_total{node="doomed",reason="Rebooted"} 2
		gameservers_added_total{set="doomed"} 1
		gameservers_added_total{set="kept"} 0
		placement_gameservers{pve_host="pve1",ops_state="Allocated"} 1`)
	await := func(present bool, queries ...string) {
		for _, query := range queries {
			rig.Eventually(t, soon, func() error {
				if found := p.Vector(t, "count by (__name__) ("+query+")"); len(found) > 0 != present {
					return fmt.Errorf("%s gives %v", query, found)
				}
				return nil
			})
		}
	}
	doomed := []string{`{node="doomed"}`, `{vmid="200"}`, `{gameserver="doomed-0"}`, `{set="doomed"}`}
	await(true, doomed...)

	k.Kubectl(t, "", "delete", "node/doomed", "gameserver/doomed-0", "gameserverset/doomed")
	cluster.RemoveGuest(200)
	cluster.Write(t, dir)
	await(false, doomed...)
	await(true, `up == 1`, `{node="cp1"}`, `{set="kept"}`, `{vmid="201"}`)

	text, err := rig.Get(t.Context(), e.URL+"/metrics")
	rig.Must(t, err)
	lint := exec.Command(rig.Tool(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	rig.Output(t, lint)
}

func TestOptionalPartsComeAndGo(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.AddNodes(t, rig.Node("n1", ""))
	proxy := rig.StartProxy(t, k.Config)
	e := rig.StartExporter(t, proxy.Flag(t), "--kubernetes.max-staleness=4s")
	const notInstalled = "source_up{part=\"gameservers\"} absent\n gameserver* absent\n source_up{part=\"usage\"} absent\n node_pods 0"
	e.Scrape(t).Want(t, notInstalled)

	k.InstallGameCRDs(t)
	k.Kubectl(t, rig.GameServer("mc-0", "mc", "Ready", "None")+rig.GameServer("mc-1", "mc", "[not, text]", "None"), "apply", "-f", "-")
	e.Await(t, soon, `
		source_up{part="gameservers"} 1
		gameserver_info{gameserver="mc-0"} 1
		gameserver_info{gameserver="mc-1"} absent
		source_errors_total{part="gameservers",reason="skipped"} 1`)
	k.Kubectl(t, "", "delete", "crd", "--all")
	e.Await(t, soon, notInstalled)

	// metrics-server needs kubelets, so the proxy plays its part.
	for version, cores := range map[string]float64{"v1beta1": 2, "v1": 4} {
		proxy.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
			hit := r.URL.Path == "/apis/metrics.k8s.io/"+version+"/nodes"
			if hit {
				fmt.Fprintf(w, `{"kind": "NodeMetricsList", "items": [{"metadata": {"name": "n1"}, "usage": {"cpu": "%.0fn", "memory": "4Gi"}}]}`, cores*1e9)
			}
			return hit
		})
		e.Await(t, soon, fmt.Sprint(`node_resource_usage_ratio{resource="cpu"} `, cores/8))
	}
	proxy.Refuse("metrics.k8s.io", http.StatusServiceUnavailable)
	e.Await(t, soon, "source_up{part=\"usage\"} 0\n node_resource_usage absent\n source_up{part=\"nodes\"} 1")
}

func TestUpstreamCRDs(t *testing.T) {
	t.Parallel()
	crds, servers := seriestest.Samples(t, "kruise-game"), seriestest.Samples(t, "kubernetes/gameservers.yaml")
	k := rig.StartKubernetes(t)
	k.Kubectl(t, "", "create", "-f", crds)
	k.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
	e := rig.StartExporter(t, k.Flag())
	k.Kubectl(t, "", "create", "-f", servers)
	k.Kubectl(t, "", "patch", "gameserver/minecraft-1", "--subresource=status", "--type=merge", "-p", `{"status": {"currentState": "Ready", "deletionPriority": "10"}}`)
	e.Await(t, soon, `
		gameservers_added_total{set="minecraft"} 7
		gameservers_state{set="minecraft",state="Unknown"} 6
		gameservers_transitions_total{set="minecraft",state="Ready"} 1
		gameserver_deletion_priority{gameserver="minecraft-1"} 10`)
}

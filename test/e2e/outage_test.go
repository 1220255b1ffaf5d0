package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	podsUp    = "source_up{part=\"nodes\"} 1\n source_up{part=\"pods\"} 1\n"
	podsDown  = "source_up{part=\"nodes\"} 0\n source_up{part=\"pods\"} 0\n"
	withdrawn = "node_* absent\n placement_* absent\n host_loss_headroom absent\n"
)

func startWithOnePod(t *testing.T) *rig.Kubernetes {
	t.Helper()
	k := rig.StartKubernetes(t)
	k.AddNodes(t, rig.Node("cp1", pvetest.UUID(101)))
	k.AddPods(t, rig.Pod("first", "cp1", "cpu=1"))
	return k
}

// The limits in these tests are the promises of docs/faults.md.

func TestAPIServerKilled(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	lenient := rig.StartExporter(t, k.Flag())
	strict := rig.StartExporter(t, k.Flag(), "--kubernetes.max-staleness=4s", "--proxmox.max-sample-age=0s", "--proxmox.dir="+pvetest.Small().Write(t, t.TempDir()))
	strict.Scrape(t).Want(t, "placement_info 1")

	k.Kill(t)
	lenient.Await(t, 15*time.Second, podsDown+"node_pods 1")
	strict.Await(t, 15*time.Second, podsDown+withdrawn+`host_loss_quorum_survives{pve_host="pve1"} 1`)
	late := rig.StartExporter(t, k.Flag())
	late.Scrape(t).Want(t, podsDown+withdrawn)

	k.Restart(t)
	k.AddPods(t, rig.Pod("second", "cp1", "cpu=1"))
	for _, e := range []*rig.Exporter{lenient, strict, late} {
		e.Await(t, soon, podsUp+"node_pods 2")
	}
}

// TestAPIServerSilent keeps the default staleness, since the length of a watch follows from it.
func TestAPIServerSilent(t *testing.T) {
	t.Parallel()
	k, frozen := startWithOnePod(t), startWithOnePod(t)
	blackHole, headersOnly := rig.StartProxy(t, k.Config), rig.StartProxy(t, k.Config)
	exporters := []*rig.Exporter{rig.StartExporter(t, frozen.Flag()), rig.StartExporter(t, blackHole.Flag(t)), rig.StartExporter(t, headersOnly.Flag(t))}
	quiet := rig.StartExporter(t, k.Flag(), "--kubernetes.max-staleness=8s")

	deadline := time.Now().Add(90 * time.Second)
	frozen.Signal(t, syscall.SIGSTOP)
	for _, proxy := range []*rig.Proxy{blackHole, headersOnly} {
		proxy.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
			if proxy == headersOnly {
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
			return true
		})
	}
	for _, e := range exporters {
		e.Await(t, time.Until(deadline), podsDown)
	}
	// Nothing has happened in this cluster for many times its staleness limit.
	quiet.Scrape(t).Want(t, podsUp+"node_pods 1\n source_errors_total{part=\"pods\",reason=\"timeout\"} 0")

	frozen.Signal(t, syscall.SIGCONT)
	blackHole.SetFault(nil)
	headersOnly.SetFault(nil)
	for _, e := range exporters {
		e.Await(t, 90*time.Second, podsUp+"node_pods 1")
	}
}

func TestGapsInTheWatch(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	k.InstallGameCRDs(t)
	k.AddNodes(t, rig.Node("doomed", ""))
	k.Kubectl(t, nodeEvent("cp1", 1)+rig.GameServer("mc-0", "mc", "Ready", "None")+rig.GameServer("old-0", "old", "Ready", "None"), "apply", "-f", "-")
	proxy := rig.StartProxy(t, k.Config)
	e := rig.StartExporter(t, proxy.Flag(t), "--kubernetes.max-staleness=20s")

	t.Log("changes while the server cannot be reached")
	proxy.Refuse("", http.StatusBadGateway)
	proxy.Cut()
	e.Await(t, soon, podsDown+`source_up{part="gameservers"} 0`)
	k.Kubectl(t, "", "delete", "node/doomed", "pod/first", "gameserver/old-0")
	k.Kubectl(t, nodeEvent("cp1", 4)+rig.GameServer("mc-0", "mc", "Crash", "None"), "apply", "-f", "-")
	proxy.SetFault(nil)
	e.Await(t, soon, podsUp+`
		node_*{node="doomed"} absent
		gameserver*{set="old"} absent
		node_pods 0
		node_events_total{reason="Rebooted"} 3
		gameservers_added_total 0
		gameservers_transitions_total{state="Crash"} 1
		gameserver_deletion_priority 10`)

	t.Log("429s: it waits, and resumes without a list")
	proxy.Refuse("/pods", http.StatusTooManyRequests)
	e.Await(t, soon, "source_up{part=\"pods\"} 0\n source_up{part=\"nodes\"} 1")
	k.AddPods(t, rig.Pod("second", "cp1", "cpu=1"))
	proxy.Forget()
	proxy.SetFault(nil)
	e.Await(t, soon, podsUp+"node_pods 1")
	if proxy.Saw("/pods", "sendInitialEvents") {
		t.Error("a server that sheds load was asked for a list")
	}

	t.Log("an expired resource version: it lists again, and that is no fault")
	var expired atomic.Bool
	proxy.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/gameservers") && query.Has("resourceVersion") && !expired.Swap(true) {
			query.Set("resourceVersion", "1") // from before the CRD's watch cache began
			r.URL.RawQuery = query.Encode()
		}
		return false
	})
	errors := `source_errors_total{part="gameservers",reason="server"} `
	errors += fmt.Sprint(e.Scrape(t).Value(t, errors))
	rig.Eventually(t, soon, func() error {
		if !proxy.Saw("/gameservers?", "sendInitialEvents") {
			return fmt.Errorf("no new list; expired %t", expired.Load())
		}
		return nil
	})
	k.Kubectl(t, "", "delete", "gameserver/mc-0")
	e.Await(t, soon, "gameserver_info absent\n"+errors)
}

func TestProxyThatSwallowsOnlyWatches(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	proxy := rig.StartProxy(t, k.Config)
	proxy.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("watch") {
			time.Sleep(time.Second)
		}
		return r.URL.Query().Has("watch")
	})
	e := rig.StartExporter(t, proxy.Flag(t), "--kubernetes.max-staleness=16s")
	k.AddPods(t, rig.Pod("second", "cp1", "cpu=1"))
	e.Await(t, soon, podsUp+"node_pods 2")
}

func TestCredentialsChange(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: exporter}, rules: [{apiGroups: [""], verbs: [list, watch], resources: [%s]}]}`
	allow := func(resources string) { k.Kubectl(t, fmt.Sprintf(role, resources), "apply", "-f", "-") }
	newToken := func() []byte {
		k.Kubectl(t, "", "delete", "serviceaccount", "exporter", "--ignore-not-found")
		k.Kubectl(t, "", "create", "serviceaccount", "exporter")
		return []byte(k.Kubectl(t, "", "create", "token", "exporter"))
	}
	allow("nodes, pods, events")
	k.Kubectl(t, "", "create", "clusterrolebinding", "exporter", "--clusterrole=exporter", "--serviceaccount=default:exporter")
	config, token := rest.AnonymousClientConfig(k.Config), newToken()
	config.BearerTokenFile = rig.WriteFile(t, "token", string(token))
	e := rig.StartExporter(t, "--kubernetes.kubeconfig="+rig.WriteKubeconfig(t, config), "--kubernetes.max-staleness=4s")
	// What is not installed needs no permission.
	e.Await(t, soon, podsUp+"source_up{part=\"gameservers\"} absent\n source_up{part=\"usage\"} absent")

	allow("nodes, events")
	e.Await(t, soon, "source_up{part=\"pods\"} 0\n node_pods absent\n node_resource_requests absent\n node_info 1")
	allow("nodes, pods, events")
	e.Await(t, soon, podsUp+"node_pods 1")

	rotated := newToken()
	e.Await(t, soon, podsDown)
	rig.Must(t, os.WriteFile(config.BearerTokenFile, rotated, 0o600))
	e.Await(t, soon, podsUp)
	if log := e.Log(); !strings.Contains(log, "allows list and watch on pods") || !strings.Contains(log, "renew the token") || strings.Contains(log, string(token[:100])) {
		t.Errorf("want both fixes and no token in:\n%s", log)
	}
}

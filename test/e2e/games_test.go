package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/game/agones"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube/dump"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// shell returns a command that runs a line in dir, with a kubectl for the cluster.
func shell(t *testing.T, k *rig.Kubernetes, dir, line string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+k.Kubeconfig, "KUBECACHEDIR="+filepath.Join(dir, "cache"),
		"PATH="+filepath.Dir(rig.Tool(t, "kubectl"))+":"+os.Getenv("PATH"))
	return cmd
}

// saveDump runs the line that the program and the manual give, and returns the flag for its file.
func saveDump(t *testing.T, k *rig.Kubernetes) string {
	t.Helper()
	dir := t.TempDir()
	rig.Output(t, shell(t, k, dir, dump.Command()))
	return "--kubernetes.dump=" + filepath.Join(dir, "dump.json")
}

// releasedAccount may read only what the first release needed.
func releasedAccount(t *testing.T, k *rig.Kubernetes) string {
	t.Helper()
	k.Kubectl(t, `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: exporter}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: exporter}
rules: [{apiGroups: ["", game.kruise.io], verbs: [list, watch], resources: [nodes, pods, events, gameservers, gameserversets]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: exporter}
roleRef: {kind: ClusterRole, name: exporter}
subjects: [{kind: ServiceAccount, name: exporter, namespace: default}]
`, "create", "-f", "-")
	config := rest.AnonymousClientConfig(k.Config)
	config.BearerToken = strings.TrimSpace(k.Kubectl(t, "", "create", "token", "exporter"))
	return "--kubernetes.kubeconfig=" + rig.WriteKubeconfig(t, config)
}

func addKruisePod(t *testing.T, k *rig.Kubernetes, name, node, opsState string) {
	t.Helper()
	pod := rig.Pod(name, node, "cpu=100m")
	pod.Labels = map[string]string{"game.kruise.io/owner-gss": "duel", "game.kruise.io/gs-opsState": opsState}
	k.AddPods(t, pod)
}

// The steps share one API server, which is slow to start.
func TestBothGameSystems(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.AddNodes(t, rig.Node("n1", pvetest.UUID(111)), rig.Node("n2", pvetest.UUID(112)))
	common := []string{"--proxmox.dir=" + pvetest.Small().Write(t, t.TempDir()), "--proxmox.max-sample-age=0s", "--kubernetes.players-key=in-game"}
	start := func(source string) *rig.Exporter {
		return rig.StartExporter(t, append(common, source, "--kubernetes.max-staleness=8s")...)
	}
	admin, upgraded := start(k.Flag()), start(releasedAccount(t, k))

	t.Log("no CRD: nothing is down, live or in a dump")
	const notInstalled = `
		source_part_skipped{part="agones_gameservers",reason="unsupported"} 1
		source_up{part="agones_gameservers"} absent
		scrape_collector_success{collector="agones"} 1
		agones_* absent
		placement_occupied_gameservers{system="agones"} absent`
	admin.Await(t, soon, notInstalled)
	upgraded.Await(t, soon, notInstalled)
	collectFrom(t, append(common, saveDump(t, k))...).Want(t, notInstalled+"\n source_up{part=\"budgets\"} 1\n node_pods{node=\"n1\"} 0")

	t.Log("both systems, with the same names")
	const playerID = "player-7f3a"
	k.InstallGameCRDs(t)
	k.InstallAgonesCRDs(t)
	k.Kubectl(t, rig.GameServerSet("duel", 1, 1)+rig.GameServer("duel-0", "duel", "Ready", "Allocated")+rig.AgonesFleet("duel", 3)+
		rig.AgonesServer("duel-0", "duel", "n2", "Allocated", "players: null, lists: {in-game: {values: ["+playerID+", b]}}")+
		rig.AgonesServer("duel-1", "duel", "n1", "Allocated", "counters: {in-game: {count: 5}, rooms: {count: 9}}")+
		rig.AgonesServer("duel-2", "duel", "n1", "Ready", "counters: {in-game: {}}, lists: null"), "create", "-f", "-")
	k.Kubectl(t, "", "patch", "fleets.agones.dev/duel", "--subresource=status", "--type=merge", "-p", `{"status": {"replicas": 3, "readyReplicas": 1}}`)
	addKruisePod(t, k, "duel-0", "n1", "Allocated")
	k.AddPods(t, rig.AgonesPod("duel-1", "n1"), rig.AgonesPod("duel-2", "n1"))
	const both = `
		agones_gameservers{fleet="duel",state="Allocated"} 2
		agones_gameservers{fleet="duel",state="Reserved"} 0
		agones_fleet_replicas{status="desired"} 3
		agones_fleet_replicas{status="ready"} 1
		agones_fleet_replicas{status="allocated"} absent
		agones_players 7
		gameservers_ops_state{set="duel",ops_state="Allocated"} 1
		gameserver_info 1
		placement_occupied_gameservers{pve_host="pve1",system="kruise"} 1
		placement_occupied_gameservers{pve_host="pve1",system="agones"} 1
		placement_occupied_gameservers{pve_host="pve3",system="agones"} 0
		placement_players{pve_host="pve1"} 5
		placement_players{pve_host="pve2"} 2
		placement_players{pve_host="pve3"} 0`
	admin.Await(t, soon, both)
	collectFrom(t, append(common, saveDump(t, k))...).Want(t, both)
	for _, path := range []string{"/metrics", "/", "/api/v1/stack"} {
		body, err := rig.Get(t.Context(), admin.URL+path)
		rig.Must(t, err)
		if strings.Contains(body+admin.Log(), playerID) {
			t.Errorf("a player's ID is in %s or in the log", path)
		}
	}

	t.Log("an account from before Agones keeps what it had, and the printed grant gives it the rest")
	upgraded.Await(t, soon, podsUp+`
		source_part_skipped{part="agones_gameservers",reason="permission"} 1
		source_part_skipped{part="budgets",reason="permission"} 1
		scrape_collector_success{collector="agones"} 1
		scrape_collector_success{collector="placement"} 1
		placement_occupied_gameservers{pve_host="pve1"} 1`)
	grant := regexp.MustCompile(`kubectl create clusterrole [^"]*gameservers.agones.dev,fleets[^"]*`).FindString(upgraded.Log())
	if grant == "" {
		t.Fatalf("no grant in:\n%s", upgraded.Log())
	}
	rig.Output(t, shell(t, k, t.TempDir(), grant))
	upgraded.Await(t, soon, both+"\n source_part_skipped{source=\"kubernetes\",reason=\"permission\"} absent")

	t.Log("series end with their objects, and with the CRDs")
	k.Kubectl(t, "", "delete", "fleets.agones.dev,gameservers.agones.dev", "--all")
	admin.Await(t, soon, `
		agones_* absent
		gameserver_info 1
		# Its pods are still there.
		placement_occupied_gameservers{pve_host="pve1",system="agones"} absent
		placement_occupied_gameservers{pve_host="pve2",system="agones"} 0`)
	k.Kubectl(t, "", "delete", "crd", "fleets.agones.dev", "gameservers.agones.dev")
	admin.Await(t, soon, notInstalled)
}

// states returns "name=value" for each object of a resource.
func states(t *testing.T, k *rig.Kubernetes, resource, path string) string {
	t.Helper()
	return strings.TrimSpace(k.Kubectl(t, "", "get", resource, "-o", "jsonpath={range .items[*]}{.metadata.name}={"+path+"} {end}"))
}

func awaitStates(t *testing.T, k *rig.Kubernetes, resource, path, want string) {
	t.Helper()
	rig.Eventually(t, 2*soon, func() error {
		if diff := cmp.Diff(want, states(t, k, resource, path)); diff != "" {
			return fmt.Errorf("-want +got:\n%s", diff)
		}
		return nil
	})
}

// startLoop runs a line in the background, and returns what says whether it has ended well.
func startLoop(t *testing.T, k *rig.Kubernetes, line string) (ended func() error) {
	t.Helper()
	loop := rig.Start(t, shell(t, k, t.TempDir(), line+" && echo ended"))
	return func() error {
		if !strings.HasSuffix(loop.Log(), "ended\n") {
			return fmt.Errorf("the loop still runs:\n%s", loop.Log())
		}
		return nil
	}
}

// racing returns a kubectl that lets an allocation win against its patch of one server.
func racing(t *testing.T, resource, name, allocation string) string {
	t.Helper()
	return rig.WriteScript(t, fmt.Sprintf(`[ "$1 $5" != "patch %[2]s" ] || kubectl patch %[1]s %[2]s --type=merge -p '%[3]s'
exec kubectl "$@"`, resource, name, allocation))
}

// The test plays the operators.
func TestStepsEmptyNodesAndDropNoPlayer(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.InstallGameCRDs(t)
	k.InstallAgonesCRDs(t)
	nodes := []string{"n1", "n2.example"}

	t.Run("agones", func(t *testing.T) {
		const resource = "gameservers.agones.dev"
		k.Kubectl(t, rig.AgonesServer("allocated", "duel", "n1", "Allocated", "")+
			rig.AgonesServer("counted", "duel", "n1", "Ready", "counters: {in-game: {count: 10}}")+
			rig.AgonesServer("elsewhere", "duel", "n3", "Ready", "")+
			rig.AgonesServer("failed", "", "n1", "Unhealthy", "counters: {in-game: {count: 3}}")+
			rig.AgonesServer("idle", "duel", "n2.example", "Ready", "players: null, counters: {in-game: {}, rooms: {count: 1}}, lists: {in-game: {}}")+
			rig.AgonesServer("listed", "duel", "n1", "Ready", "counters: null, lists: {in-game: {values: [a]}}")+
			"---\n{apiVersion: agones.dev/v1, kind: GameServer, metadata: {name: new}}\n"+
			rig.AgonesServer("raced", "duel", "n1", "Ready", "")+
			rig.AgonesServer("reserved", "duel", "n2.example", "Reserved", "")+
			rig.AgonesServer("tracked", "duel", "n1", "Ready", "players: {count: 1}")+
			rig.AgonesServer("zero", "duel", "n1", "Ready", "players: {count: 0}"), "create", "-f", "-")
		kubectl := racing(t, resource, "raced", `{"status": {"state": "Allocated"}}`)
		ended := startLoop(t, k, agones.System("in-game").Empty(kubectl, nodes).BeforeDrain[0].Command)
		awaitStates(t, k, resource, ".status.state", "allocated=Allocated counted=Ready elsewhere=Ready failed=Shutdown idle=Shutdown "+
			"listed=Ready new= raced=Allocated reserved=Reserved tracked=Ready zero=Shutdown")

		k.Kubectl(t, "", "delete", resource, "allocated", "counted", "failed", "idle", "listed", "raced", "tracked", "zero")
		k.Kubectl(t, "", "patch", resource, "reserved", "--type=merge", "-p", `{"status": {"state": "Ready"}}`)
		awaitStates(t, k, resource, ".status.state", "elsewhere=Ready new= reserved=Shutdown")
		if ended() == nil {
			t.Error("the loop ended with a server left")
		}
		k.Kubectl(t, "", "delete", resource, "reserved")
		rig.Eventually(t, soon, ended)
	})

	t.Run("kruise", func(t *testing.T) {
		const resource = "gameservers.game.kruise.io"
		var servers string
		for _, s := range [][3]string{
			{"allocated", "n1", "Allocated"}, {"by-hand", "n1", "Maintaining"}, {"elsewhere", "n3", "None"}, {"idle", "n2.example", "None"}, {"raced", "n1", "None"},
		} {
			addKruisePod(t, k, s[0], s[1], s[2])
			servers += rig.GameServer(s[0], "duel", "Ready", s[2])
		}
		addKruisePod(t, k, "pending", "", "None")
		k.Kubectl(t, servers, "create", "-f", "-")
		steps := kruise.System().Empty(racing(t, resource, "raced", `{"spec": {"opsState": "Allocated"}}`), nodes)
		ended := startLoop(t, k, steps.BeforeDrain[0].Command)
		awaitStates(t, k, resource, ".spec.opsState", "allocated=Allocated by-hand=Maintaining elsewhere=None idle=Maintaining raced=Allocated")
		if ended() == nil {
			t.Error("the loop ended with players left")
		}
		k.Kubectl(t, "", "label", "--overwrite", "pods", "allocated", "idle", "raced", "game.kruise.io/gs-opsState=Maintaining")
		rig.Eventually(t, soon, ended)

		// The second time, nothing is held.
		for range 2 {
			rig.Output(t, shell(t, k, t.TempDir(), steps.AfterDrain[0].Command))
		}
		awaitStates(t, k, resource, ".spec.opsState", "allocated=Allocated by-hand=Maintaining elsewhere=None idle=None raced=Allocated")
		awaitStates(t, k, resource, ".metadata.labels.pvestack-held", "allocated= by-hand= elsewhere= idle= raced=")
	})
}

package server_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// labSite serves the test cluster from its files, and a dump in which worker1 is a node.
func labSite(t *testing.T, cluster *pvetest.Cluster, nodeDetail bool, dump string) pageSite {
	t.Helper()
	return newPageSite(t, &config.Config{
		Proxmox:    []config.Proxmox{{Dir: "pve", FS: cluster.Files()}},
		Kubernetes: []config.Kubernetes{{Dumps: config.List{"dump.yaml"}, FS: stacktest.Files(map[string]string{"dump.yaml": dump})}},
	}, nodeDetail)
}

const annotatedNode = `
apiVersion: v1
kind: Node
metadata:
  name: worker1
  labels: {example.org/rack: r7}
  annotations:
    example.org/owner: <team>
    kubectl.kubernetes.io/last-applied-configuration: a-manifest
    k3s.io/node-args: a-join-secret
    example.org/proxy: http://me:a-join-secret@proxy
status:
  conditions: [{type: Ready, status: "True"}]
`

func TestNodeDetailHasLabelsAndHarmlessAnnotations(t *testing.T) {
	const page = "/clusters/kubernetes/nodes/worker1"
	s := labSite(t, pvetest.Small(), true, annotatedNode)
	s.want(page, http.StatusOK, "<dt>example.org/rack</dt><dd>r7</dd>", "&lt;team&gt;", "!a-manifest", "!a-join-secret")
	s.want("/api/v1"+page, http.StatusOK, `"example.org/rack": "r7"`, `"example.org/owner"`, "!a-manifest", "!a-join-secret")
	labSite(t, pvetest.Small(), false, annotatedNode).want("/?node=worker1", http.StatusOK, "!example.org/")
}

func TestLinkToAGuestFollowsItsMigration(t *testing.T) {
	s := labSite(t, pvetest.Small(), false, annotatedNode)
	s.want("/?pve_cluster=lab&pve_host=pve3&vmid=101", http.StatusOK, "Host pve1", `id="guest-101"`, "VM 101 has moved here from pve3.")
	s.want("/?pve_cluster=lab&pve_host=pve1&vmid=101", http.StatusOK, "Host pve1", "!has moved")
	s.want("/?vmid=101", http.StatusOK, "Host pve1", "!has moved")
	s.want("/?pve_host=pve3&vmid=999", http.StatusOK, "Host pve3", "Guest 999 is no longer known.")
	s.want("/?vmid=999", http.StatusNotFound, "no guest")
}

func TestVMWithNoBalloonIsMarked(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guest(101).Config = map[string]string{"balloon": "0"}
	cluster.Guest(102).MemoryUsed = cluster.Guest(102).Memory + pvetest.GiB/16
	cluster.Guest(201).MemoryUsed = cluster.Guest(201).Memory
	labSite(t, cluster, false, annotatedNode).want("/", http.StatusOK,
		"VM 101 no balloon", "VM 102 no balloon", "!VM 111 no balloon", "!CT 201 no balloon")
}

func TestPageOfANodeShowsItsStalledGuest(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guest(111).Pressure = 70
	labSite(t, cluster, false, annotatedNode).want("/?node=worker1", http.StatusOK, "Ready, with findings", "waits for CPU 70% of the time")
}

func TestPageOfAWorkloadShowsItsBudgetAndItsCrash(t *testing.T) {
	pod := func(name, app, ready string) string {
		return `---
apiVersion: v1
kind: Pod
metadata:
  name: ` + name + `
  namespace: shop
  labels: {app: ` + app + `}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ` + app + `, controller: true}]
spec: {nodeName: worker1}
status: {phase: Running, conditions: [{type: Ready, status: "` + ready + `"}]}
`
	}
	s := labSite(t, pvetest.Small(), true, annotatedNode+pod("db-0", "db", "True")+pod("web-0", "web", "False")+`---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: keep, namespace: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
`)
	s.want("/?workload=db", http.StatusOK, "breaks the budget shop/keep", "!Findings none", "!not Ready")
	s.want("/?workload=web", http.StatusOK, "1 pod not Ready", "!shop/keep", "!Findings none")
}

func TestGameServersOfBothSystems(t *testing.T) {
	s := newPageSite(t, demo.Config("", ""), false)
	s.want("/", http.StatusOK, "3 occupied OpenKruiseGame servers. Losing pve-c drops 14 players of 3 occupied Agones servers.")
	s.want("/?workload=valheim", http.StatusOK, "blocksLosing pve-c drops the players of 3 occupied OpenKruiseGame", "!Agones")
}

func TestReasonOfAVerdictHasNoSecondSeverity(t *testing.T) {
	const sentence = "Losing pve-a stops Deployment shop/checkout"
	s := newPageSite(t, demo.Config("", ""), false)
	s.want("/", http.StatusOK, "warning"+sentence)
	s.want("/?pve_host=pve-a", http.StatusOK, "blocks"+sentence, "!critical"+sentence)
}

func TestPageDoesNotSayWhereTheTokenLies(t *testing.T) {
	c := stacktest.API(pvetest.NewServer(t, pvetest.Small()), "pve1")
	c.Proxmox[0].TokenFile = filepath.Join(t.TempDir(), "hideout", "token")
	newPageSite(t, c, false).want("/", http.StatusOK, "cannot read the token file", "!hideout")
}

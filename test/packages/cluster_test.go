package packages

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// newCluster has a namespace that admits only locked-down pods, and stand-ins
// for metrics-server and for the CRDs of the operators.
func newCluster(t *testing.T) *rig.Kubernetes {
	t.Helper()
	k := rig.StartKubernetes(t)
	manifest := "{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + ", labels: {pod-security.kubernetes.io/enforce: restricted}}}\n"
	for _, crd := range [][]any{
		{"NodeMetrics", "nodes", "metrics.k8s.io", "v1beta1", "Cluster"},
		{"ServiceMonitor", "servicemonitors", "monitoring.coreos.com", "v1", "Namespaced"},
		{"PrometheusRule", "prometheusrules", "monitoring.coreos.com", "v1", "Namespaced"},
	} {
		manifest += fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[3]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[3]s
  scope: %[5]s
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, crd...)
	}
	k.Kubectl(t, "---\n"+manifest, "create", "-f", "-")
	k.InstallGameCRDs(t)
	k.InstallAgonesCRDs(t)
	k.InstallOperatorCRDs(t)
	return k
}

// install installs or upgrades the release, and returns the pod of its Deployment.
func install(t *testing.T, k *rig.Kubernetes, values string) *corev1.Pod {
	t.Helper()
	rig.Output(t, helm(t, values, "upgrade", "--install", name, chartDir(), "--kubeconfig="+k.Kubeconfig))
	deployment, err := k.AppsV1().Deployments(namespace).Get(t.Context(), name, metav1.GetOptions{})
	rig.Must(t, err)
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.GenerateName = namespace, name
	return pod
}

func TestChartWorksWithItsAccountAlone(t *testing.T) {
	t.Parallel()
	k := newCluster(t)
	k.AddNodes(t, rig.Node("by-uuid", pvetest.UUID(101)), rig.Node("by-hand", ""), rig.Node("on-host", ""))
	k.Kubectl(t, rig.GameServerSet("arena", 1, 1), "create", "-f", "-")
	proxmox := pvetest.NewServer(t, pvetest.Small())
	k.Kubectl(t, "", "create", "secret", "generic", "pve", "--namespace="+namespace, "--from-file=token="+proxmox.TokenFile, "--from-file=ca.pem="+proxmox.CAFile)
	backups := pbstest.NewServer(t, pbstest.Healthy())
	k.Kubectl(t, "", "create", "secret", "generic", "pbs", "--namespace="+namespace, "--from-file=token="+backups.TokenFile)
	values := fmt.Sprintf(`
proxmox:
  - name: lab
    urls: [%q]
    existingSecret: pve
    caKey: ca.pem
    maxSampleAge: 10m
    serverName: example.com
    noBackupTag: scratch
    essentialTag: router
pbs: [{name: vault, url: %q, existingSecret: pbs, fingerprint: %q}]
accept: ["guest_no_backup:vmid=202"]
overrides: [{node: by-hand, vmid: 102}, {node: on-host, pve_host: pve3}]
nodeLabels: [kubernetes.io/hostname]
playersKey: seats
`, proxmox.URL("pve1"), backups.URL, backups.Fingerprint)

	t.Run("everything", func(t *testing.T) {
		values := values + optionalValues + `
replicas: 2
extraArgs: [--log.level=debug]
image: {pullSecrets: [registry]}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{operator: Exists}]
podLabels: {team: games}
podAnnotations: {team: games}
`
		// A client-side apply is the strictest: it must fit each object into an annotation.
		k.Kubectl(t, render(t, chartDir(), values), "apply", "--dry-run=server", "--validate=strict", "-f", "-")
		pod := install(t, k, values)
		k.AddPods(t, pod)
		if !*pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem {
			t.Error("the pod can write to its image")
		}

		e := runPod(t, k, pod.Spec)
		// These come later, so only a watch can tell of them.
		k.AddPods(t, rig.Pod("web", "by-uuid", "cpu=500m"))
		k.Kubectl(t, rig.GameServer("arena-0", "arena", "Ready", "None")+rig.AgonesServer("duel-0", "duel", "by-uuid", "Allocated", "counters: {seats: {count: 3}}"), "create", "-f", "-")
		e.Await(t, soon, `
			node_resource_requests{kube_cluster="games",node="by-uuid",resource="cpu"} 0.5
			gameservers_state{set="arena",state="Ready"} 1
			agones_players{fleet="duel"} 3
			pbs_datastore_active{pbs_server="vault",datastore="main"} 1
			accepted_finding{check="guest_no_backup",vmid="202"} 1
			node_label{node="by-uuid",key="kubernetes.io/hostname"} 1
			placement_info{node="on-host",pve_host="pve3"} 1
			placement_info{node="by-uuid",pve_cluster="lab",vmid="101",method="uuid"} 1
			placement_info{node="by-hand",vmid="102",method="override"} 1`)
		wantPartsUp(t, e, func(string) bool { return true })
		if strings.Contains(e.Log()+k.Kubectl(t, "", "get", "configmaps,deployments", "--namespace="+namespace, "-o", "yaml"), pvetest.Secret) {
			t.Error("the token has left its Secret")
		}
	})

	for _, enabled := range []string{"host", "node", "events", "usage", "gameserver", "agones", "placement"} {
		t.Run("only "+enabled, func(t *testing.T) {
			wantPartsUp(t, runPod(t, k, install(t, k, values+only(enabled)).Spec), func(name string) bool { return name == enabled })
		})
	}
	t.Run("TLS and no optional permission", func(t *testing.T) {
		donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
		defer donor.Close()
		key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
		rig.Must(t, err)
		file := func(kind string, data []byte) string {
			return rig.WriteFile(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
		}
		k.Kubectl(t, "", "create", "secret", "tls", "cert", "--namespace="+namespace, "--cert="+file("CERTIFICATE", donor.Certificate().Raw), "--key="+file("PRIVATE KEY", key))
		pod, address := install(t, k, values+"tls: {existingSecret: cert}\noptionalPermissions: false").Spec, rig.FreeAddress(t)
		cmd := podCommand(t, k, pod)
		cmd.Args = append(cmd.Args, "--web.listen-address="+address)
		rig.Start(t, cmd)
		awaitProbes(t, donor.Client(), address, pod)
		wantText(t, string(awaitBody(t, donor.Client(), "https://"+address+"/pve?target=lab")), "pve_up{")
		// A guest's UUID is looked up in the background.
		rig.Eventually(t, soon, func() error {
			return seriestest.Parse(t, string(awaitBody(t, donor.Client(), "https://"+address+"/metrics"))).Check(`
				source_up{part="gameservers"} 1
				source_part_skipped{part="agones_gameservers",reason="permission"} 1
				scrape_collector_success{collector="agones"} 1
				placement_info{node="by-uuid"} 1`)
		})
	})
	t.Run("no Proxmox", func(t *testing.T) {
		e := runPod(t, k, install(t, k, "").Spec)
		// There is no host to ask about, so what only a simulation needs is not read.
		wantPartsUp(t, e, func(name string) bool { return name != "placement" })
		e.Scrape(t).Want(t, `
			source_up{source="proxmox"} absent
			source_up{part="budgets"} absent
			source_part_skipped{part="budgets"} absent`)
	})
}

// wantPartsUp checks that the Kubernetes parts of the enabled collectors are up, and that nothing was refused.
func wantPartsUp(t *testing.T, e *rig.Exporter, enabled func(string) bool) {
	t.Helper()
	var want strings.Builder
	for _, part := range collector.New(enabled, time.Now).Needs().Kubernetes {
		fmt.Fprintf(&want, "source_up{source=\"kubernetes\",part=%q} 1\n", part)
	}
	for series, refusals := range e.Await(t, soon, want.String()).Select(`source_errors_total{reason="permission"}`).Values() {
		if refusals > 0 {
			t.Errorf("%s is %v", series, refusals)
		}
	}
}

func TestReplicasSpreadAcrossHosts(t *testing.T) {
	t.Parallel()
	k := newCluster(t)
	for name, host := range map[string]string{"a1": "a", "a2": "a", "a3": "a", "b1": "b"} {
		node := rig.Node(name, "")
		node.Labels[corev1.LabelTopologyZone] = host
		if host == "b" {
			// So small that only the chart would have the scheduler pick it.
			node.Status.Allocatable = rig.Resources("cpu=200m memory=256Mi pods=110")
		}
		k.AddNodes(t, node)
	}
	rig.Start(t, exec.Command(rig.Tool(t, "kube-scheduler"), "--kubeconfig="+k.Kubeconfig, "--leader-elect=false", "--secure-port=0"))

	// A third replica shows what happens when no host is left.
	for required, want := range map[bool][]string{false: {"a", "b", "a"}, true: {"a", "b", "Unschedulable"}} {
		pod := install(t, k, fmt.Sprintf("spread: {topologyKey: %s, required: %t}", corev1.LabelTopologyZone, required))
		if got := []string{schedule(t, k, pod), schedule(t, k, pod), schedule(t, k, pod)}; !slices.Equal(got, want) {
			t.Errorf("required: %t: the replicas went to %q, want %q", required, got, want)
		}
		k.Kubectl(t, "", "delete", "pods", "--all", "--force", "--namespace="+namespace)
	}
}

// schedule adds a replica, and returns its node's host or the reason that it has none.
func schedule(t *testing.T, k *rig.Kubernetes, pod *corev1.Pod) (outcome string) {
	t.Helper()
	pods := k.CoreV1().Pods(namespace)
	created, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	rig.Must(t, err)
	rig.Eventually(t, soon, func() error {
		current, err := pods.Get(t.Context(), created.Name, metav1.GetOptions{})
		switch {
		case err != nil:
			return err
		case current.Spec.NodeName != "":
			outcome = current.Spec.NodeName[:1]
		case len(current.Status.Conditions) > 0:
			outcome = current.Status.Conditions[0].Reason
		default:
			return fmt.Errorf("the scheduler has not seen %s", current.Name)
		}
		return nil
	})
	return outcome
}

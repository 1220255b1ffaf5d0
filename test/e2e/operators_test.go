package e2e

import (
	"fmt"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// csiVolume returns the YAML of a volume that is bound to the claim of the same name.
func csiVolume(name, csi string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], claimRef: {namespace: default, name: %[1]s}, csi: %s}
`, name, csi)
}

func longhornReplica(name, node string) string {
	return fmt.Sprintf(`---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: %s},
 spec: {volumeName: documents, nodeID: %s, active: true, healthyAt: "2026-12-01T10:00:00Z", failedAt: ""}}
`, name, node)
}

// daemonPod returns a Ready pod of a ReplicaSet.
func daemonPod(name, node string, labels map[string]string) *corev1.Pod {
	pod := rig.Pod(name, node, "cpu=100m")
	pod.Labels = labels
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name, UID: "1", Controller: new(true)}}
	pod.Status = corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	return pod
}

// The steps share one API server, which is slow to start. The nodes n1 and n2 are on pve1, n3 is on pve2, and n4 on pve3.
func TestStorageOperators(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.AddNodes(t, rig.Node("n1", pvetest.UUID(101)), rig.Node("n2", pvetest.UUID(111)), rig.Node("n3", pvetest.UUID(112)),
		rig.Node("n4", pvetest.UUID(103)))
	common := []string{"--proxmox.dir=" + pvetest.Small().Write(t, t.TempDir()), "--proxmox.max-sample-age=0s"}
	start := func(source string) *rig.Exporter {
		return rig.StartExporter(t, append(common, source, "--kubernetes.max-staleness=8s")...)
	}
	admin, upgraded := start(k.Flag()), start(releasedAccount(t, k))

	t.Log("without the CRDs, the parts are skipped and leave no gap")
	const absent = `
		source_part_skipped{part="longhorn_replicas",reason="unsupported"} 1
		source_part_skipped{part="rook_pools",reason="unsupported"} 1
		scrape_collector_success{collector="placement"} 1
		host_loss_verdict{pve_host="pve1",verdict="unknown"} 0
		host_loss_not_checked{what="replicas"} absent
		host_loss_volume_down absent`
	admin.Await(t, soon, absent)
	upgraded.Await(t, soon, absent)

	t.Log("both operators keep too many copies on pve1, and a pod serves a volume there")
	k.InstallOperatorCRDs(t)
	k.Kubectl(t, csiVolume("documents", "{driver: driver.longhorn.io, volumeHandle: documents}")+
		csiVolume("block", "{driver: default.rbd.csi.ceph.com, volumeHandle: block, volumeAttributes: {clusterID: default, pool: pool}}")+
		csiVolume("shared", "{driver: nfs.csi.k8s.io, volumeHandle: shared, volumeAttributes: {server: nfs.default.svc}}")+
		longhornReplica("r1", "n1")+longhornReplica("r2", "n2")+`---
{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: documents}, spec: {numberOfReplicas: 2}}
---
{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: node-drain-policy}, value: always-allow}
---
{apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: ceph}, spec: {mon: {count: 3}}}
---
{apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {name: pool}, spec: {failureDomain: host, replicated: {size: 3}}}
---
{apiVersion: v1, kind: Service, metadata: {name: nfs}, spec: {selector: {app: nfs}, ports: [{port: 2049}]}}
`, "create", "-f", "-")
	k.Kubectl(t, "", "patch", "cephcluster/ceph", "--subresource=status", "--type=merge", "-p",
		`{"status": {"ceph": {"health": "HEALTH_OK"}}}`)
	k.AddPods(t, daemonPod("nfs", "n1", map[string]string{"app": "nfs"}))
	for i, node := range []string{"n1", "n2", "n3", "n4"} {
		k.AddPods(t, daemonPod("osd-"+node, node,
			map[string]string{"app": "rook-ceph-osd", "ceph-osd-id": fmt.Sprint(i), "topology-location-host": node}))
		if i > 0 {
			k.AddPods(t, daemonPod("mon-"+node, node, map[string]string{"app": "rook-ceph-mon", "mon": node}))
		}
	}
	const onOneHost = `
		host_loss_volume_down{pve_host="pve1",claim="documents"} 1
		host_loss_volume_down{pve_host="pve1",claim="block"} 1
		host_loss_volume_down{pve_host="pve1",claim="shared"} 1
		host_loss_volume_down{pve_host="pve2"} absent
		host_loss_not_checked{what="replicas"} absent`
	admin.Await(t, soon, onOneHost)
	collectFrom(t, append(common, saveDump(t, k))...).Want(t, onOneHost)

	t.Log("an account that may not read them has a gap, until it is given the printed grant")
	upgraded.Await(t, soon, podsUp+`
		source_part_skipped{part="rook_pools",reason="permission"} 1
		host_loss_not_checked{pve_host="pve3",what="replicas"} 1
		host_loss_verdict{pve_host="pve3",verdict="unknown"} 1`)
	grants := regexp.MustCompile(`kubectl create clusterrole [^"]*volumes.longhorn.io[^"]*cephobjectstores[^"]*`).FindString(upgraded.Log())
	if grants == "" {
		t.Fatalf("no grant in:\n%s", upgraded.Log())
	}
	rig.Output(t, shell(t, k, t.TempDir(), grants))
	upgraded.Await(t, soon, onOneHost)

	t.Log("a series ends once a replica is on another host")
	k.Kubectl(t, longhornReplica("r3", "n3"), "create", "-f", "-")
	admin.Await(t, soon, `
		host_loss_volume_down{claim="documents"} absent
		host_loss_volume_down{claim="block"} 1`)
}

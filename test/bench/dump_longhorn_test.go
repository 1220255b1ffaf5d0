package bench

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkLonghorn runs report and plan on a dump in which each pod has a Longhorn volume with three replicas.
func BenchmarkLonghorn(b *testing.B) {
	for _, size := range []struct {
		nodes, volumes int
		policy         string
	}{
		{10, 50, "block-if-contains-last-replica"},
		{1_000, 10_000, "block-if-contains-last-replica"},
		{1_000, 10_000, "block-for-eviction"},
	} {
		b.Run(fmt.Sprintf("%d-volumes/%s", size.volumes, size.policy), func(b *testing.B) {
			flags := fileFlags(b, largeCluster(2*size.nodes), writeList(b, longhornObjects(size.nodes, size.volumes, size.policy)))
			for _, command := range []string{"report", "plan"} {
				b.Run(command, func(b *testing.B) { runCommand(b, rig.Binary(b), command, flags).report(b, "") })
			}
		})
	}
}

// Each form is one object, with about the fields that a cluster fills in.
const (
	longhornSetting = `{"apiVersion": "longhorn.io/v1beta2", "kind": "Setting",
		"metadata": {"name": "node-drain-policy", "namespace": "longhorn-system"}, "value": "$policy"}`

	instanceManager = `{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"name": "instance-manager-$node", "namespace": "longhorn-system",
			"labels": {"longhorn.io/component": "instance-manager", "longhorn.io/node": "$node"},
			"ownerReferences": [{"apiVersion": "longhorn.io/v1beta2", "kind": "InstanceManager", "name": "$node", "controller": true}]},
		"spec": {"nodeName": "$node", "containers": [{"name": "instance-manager"}]},
		"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
	instanceManagerBudget = `{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
		"metadata": {"name": "instance-manager-$node", "namespace": "longhorn-system", "generation": 1},
		"spec": {"minAvailable": 1, "selector": {"matchLabels": {"longhorn.io/component": "instance-manager", "longhorn.io/node": "$node"}}},
		"status": {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "disruptionsAllowed": 0, "expectedPods": 1}}`

	longhornClaim = `{"apiVersion": "v1", "kind": "PersistentVolumeClaim",
		"metadata": {"name": "$claim", "namespace": "default", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
		"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}, "volumeName": "$volume"},
		"status": {"phase": "Bound", "capacity": {"storage": "10Gi"}}}`
	longhornPersistentVolume = `{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "$volume"},
		"spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"}, "claimRef": {"namespace": "default", "name": "$claim"},
			"csi": {"driver": "driver.longhorn.io", "volumeHandle": "$volume", "fsType": "ext4", "volumeAttributes": {"numberOfReplicas": "3"}}},
		"status": {"phase": "Bound"}}`
	longhornVolume = `{"apiVersion": "longhorn.io/v1beta2", "kind": "Volume",
		"metadata": {"name": "$volume", "namespace": "longhorn-system", "creationTimestamp": "2026-09-21T14:13:20Z", "generation": 4,
			"finalizers": ["longhorn.io"], "labels": {"longhornvolume": "$volume", "recurring-job-group.longhorn.io/default": "enabled"}},
		"spec": {"accessMode": "rwo", "backingImage": "", "backupCompressionMethod": "lz4", "dataEngine": "v1", "dataLocality": "disabled",
			"dataSource": "", "disableFrontend": false, "diskSelector": [], "encrypted": false, "fromBackup": "", "frontend": "blockdev",
			"image": "example.invalid/longhorn-engine:v1.10.0", "migratable": false, "migrationNodeID": "", "nodeID": "$node",
			"nodeSelector": [], "numberOfReplicas": 3, "replicaAutoBalance": "ignored", "replicaSoftAntiAffinity": "ignored",
			"size": "10737418240", "snapshotDataIntegrity": "ignored", "snapshotMaxCount": 250, "staleReplicaTimeout": 30},
		"status": {"actualSize": 1234567890, "currentImage": "example.invalid/longhorn-engine:v1.10.0", "currentNodeID": "$node",
			"conditions": [
				{"type": "Scheduled", "status": "True", "reason": "", "message": "", "lastTransitionTime": "2026-09-21T14:13:20Z"},
				{"type": "Restore", "status": "False", "reason": "", "message": "", "lastTransitionTime": "2026-09-21T14:13:20Z"},
				{"type": "TooManySnapshots", "status": "False", "reason": "", "message": "", "lastTransitionTime": "2026-09-21T14:13:20Z"}],
			"kubernetesStatus": {"namespace": "default", "pvcName": "$claim", "pvName": "$volume", "pvStatus": "Bound", "lastPVCRefAt": ""},
			"lastBackup": "", "lastBackupAt": "", "ownerID": "$node", "robustness": "healthy", "shareEndpoint": "", "state": "attached"}}`
	longhornReplica = `{"apiVersion": "longhorn.io/v1beta2", "kind": "Replica",
		"metadata": {"name": "$volume-r-$node", "namespace": "longhorn-system", "creationTimestamp": "2026-09-21T14:13:20Z", "generation": 5,
			"finalizers": ["longhorn.io"], "labels": {"longhornnode": "$node", "longhornvolume": "$volume"},
			"ownerReferences": [{"apiVersion": "longhorn.io/v1beta2", "kind": "Volume", "name": "$volume", "uid": "$volume"}]},
		"spec": {"active": true, "backingImage": "", "dataDirectoryName": "$volume-0a1b2c3d", "dataEngine": "v1", "desireState": "running",
			"diskPath": "/var/lib/longhorn/", "engineName": "$volume-e-0", "evictionRequested": false, "failedAt": "",
			"healthyAt": "2026-09-21T14:13:20Z", "image": "example.invalid/longhorn-engine:v1.10.0", "lastHealthyAt": "2026-09-21T14:13:20Z",
			"nodeID": "$node", "rebuildRetryCount": 0, "snapshotMaxCount": 250, "volumeName": "$volume", "volumeSize": "10737418240"},
		"status": {"conditions": [
				{"type": "InstanceCreation", "status": "True", "reason": "", "message": "", "lastTransitionTime": "2026-09-21T14:13:20Z"},
				{"type": "WaitForBackingImage", "status": "False", "reason": "", "message": "", "lastTransitionTime": "2026-09-21T14:13:20Z"}],
			"currentImage": "example.invalid/longhorn-engine:v1.10.0", "currentState": "running", "instanceManagerName": "instance-manager-$node",
			"ip": "10.128.0.7", "ownerID": "$node", "port": 10010, "started": true, "storageIP": "10.128.0.7"}}`
)

func longhornObjects(nodes, volumes int, policy string) iter.Seq[any] {
	fill := func(form string, values ...string) json.RawMessage {
		return json.RawMessage(strings.NewReplacer(values...).Replace(form))
	}
	objects := []any{fill(longhornSetting, "$policy", policy)}
	for i := range nodes {
		objects = append(objects, realNode(i), fill(instanceManager, "$node", nodeName(i)), fill(instanceManagerBudget, "$node", nodeName(i)))
	}
	for i := range volumes {
		claim, volume, pod := fmt.Sprint("data-", i), fmt.Sprintf("pvc-%036d", i), plainPod(i, nodes)
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
		objects = append(objects, pod)
		for _, form := range []string{longhornClaim, longhornPersistentVolume, longhornVolume} {
			objects = append(objects, fill(form, "$claim", claim, "$volume", volume, "$node", pod.Spec.NodeName))
		}
		for replica := range 3 {
			objects = append(objects, fill(longhornReplica, "$volume", volume, "$node", nodeName((i+replica)%nodes)))
		}
	}
	return slices.Values(objects)
}

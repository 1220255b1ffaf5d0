package outage_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

const (
	longhornVolumeList  = "longhorn.io/v1beta2 Volume"
	longhornReplicaList = "longhorn.io/v1beta2 Replica"
	nasAddress          = "192.0.2.250"
)

// addData gives some stacks a storage server, Longhorn, Rook, or static pods that show the health of the control plane.
func (s randomStack) addData(d dice, workers []string) {
	if d.oneIn(4) {
		s.addServer(d, workers)
	}
	if d.oneIn(3) {
		s.addLonghorn(d, workers)
	}
	if d.oneIn(5) {
		s.addRook(workers)
	}
	if d.oneIn(4) {
		for _, node := range []string{"cp1", "cp2", "cp3"} {
			s.addPod("etcd-"+node, "kube-system", node, "Node", "", "", !d.oneIn(6))
		}
	}
}

func (s randomStack) addPod(name, namespace, node, ownerKind, labels, volumes string, ready bool) {
	s.add(podList, `"metadata": {"name": %q, "namespace": %q, "labels": {%s}, "managedFields": [{"fieldsV1": {"f:spec": {}}}],
			"ownerReferences": [{"apiVersion": "apps/v1", "kind": %q, "name": %[1]q, "controller": true}]},
		"spec": {"nodeName": %[5]q, "volumes": [%s]}, "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q}]}`,
		name, namespace, labels, ownerKind, node, volumes, map[bool]string{true: "True", false: "False"}[ready])
}

// addUser adds a volume, its claim, and a pod that uses it. The pod is a DaemonSet's, so that its own loss costs nothing.
func (s randomStack) addUser(name, node, source string) {
	s.add(claimList, `"metadata": {"name": %q, "namespace": "shop", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
		"spec": {"volumeName": %[1]q}`, name)
	s.add(volumeList, `"metadata": {"name": %q}, "spec": {%s}`, name, source)
	s.addPod(name, "shop", node, "DaemonSet", "", fmt.Sprintf(`{"name": "data", "persistentVolumeClaim": {"claimName": %q}}`, name), true)
}

// addServer has a host, or a new guest, serve the storage nas or a volume. Its address shows in one of several places.
func (s randomStack) addServer(d dice, workers []string) {
	host := pick(d, []string{"pve1", "pve2", "pve3"})
	server := pvetest.Guest{
		VMID: 250, Host: host, Name: "filer", CPUs: 1, Memory: pvetest.GiB, UUID: pvetest.UUID(250),
		Config: map[string]string{"scsi0": "zfs:vm-250-disk-0,size=8G", "net0": "bridge=vmbr0"},
	}
	switch d.IntN(3) {
	case 0:
		s.pve.Health.HostAddresses = map[string][]string{host: {nasAddress}}
	case 1:
		server.Tags = nasAddress
	default:
		server.Config["ipconfig0"] = "ip=" + nasAddress + "/24"
	}
	s.pve.Guests = append(s.pve.Guests, server)
	if d.oneIn(2) {
		s.addUser("shared", pick(d, workers), `"nfs": {"server": "`+nasAddress+`"}`)
		return
	}
	nas := slices.IndexFunc(s.pve.Storages, func(storage pvetest.Storage) bool { return storage.Name == "nas" })
	s.pve.Storages[nas].Config = map[string]string{"server": nasAddress}
}

func (s randomStack) addLonghorn(d dice, workers []string) {
	s.add("longhorn.io/v1beta2 Setting", `"metadata": {"name": "node-drain-policy"}, "value": "block-if-contains-last-replica"`)
	user := pick(d, workers)
	s.addUser("kept", user, `"csi": {"driver": "driver.longhorn.io", "volumeHandle": "kept"}`)
	s.add(longhornVolumeList, `"metadata": {"name": "kept"}, "spec": {"numberOfReplicas": 2}, "status": {"currentNodeID": %q}`, user)
	for i := range 2 {
		s.add(longhornReplicaList, `"metadata": {"name": "kept-%d"}, "spec": {"volumeName": "kept", "nodeID": %q, "healthyAt": "then"}`,
			i, pick(d, workers))
	}
}

func (s randomStack) addRook(workers []string) {
	s.add("ceph.rook.io/v1 CephCluster",
		`"metadata": {"name": "ceph", "namespace": "rook"}, "spec": {"mon": {"count": %d}}, "status": {"ceph": {"health": "HEALTH_OK"}}`,
		len(workers))
	s.add("ceph.rook.io/v1 CephBlockPool", `"metadata": {"name": "pool", "namespace": "rook"}, "spec": {"replicated": {"size": 3}}`)
	s.addUser("block", workers[0], `"csi": {"driver": "rook.rbd.csi.ceph.com", "volumeAttributes": {"clusterID": "rook", "pool": "pool"}}`)
	for i, node := range workers {
		labels := fmt.Sprintf(`"app": "rook-ceph-osd", "ceph-osd-id": "%d", "topology-location-host": %q`, i, node)
		s.addPod("osd-"+node, "rook", node, "ReplicaSet", labels, "", true)
		s.addPod("mon-"+node, "rook", node, "ReplicaSet", strings.Replace(labels, "rook-ceph-osd", "rook-ceph-mon", 1), "", true)
	}
}

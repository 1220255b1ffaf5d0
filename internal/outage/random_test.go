package outage_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// randomStack is a small stack in which any answer is likely.
type randomStack struct {
	pve     *pvetest.Cluster
	objects map[string][]string // of Kubernetes, as JSON, by the API version and kind of their list
}

const (
	nodeList   = "v1 Node"
	podList    = "v1 Pod"
	budgetList = "policy/v1 PodDisruptionBudget"
	claimList  = "v1 PersistentVolumeClaim"
	volumeList = "v1 PersistentVolume"
)

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

func newRandomStack(d dice) randomStack {
	s := randomStack{pve: randomCluster(d), objects: map[string][]string{
		budgetList: nil, claimList: nil, volumeList: nil, podList: nil, "v1 Namespace": nil, "storage.k8s.io/v1 CSINode": nil,
	}}
	var workers []string
	for _, g := range s.pve.Guests {
		switch {
		case strings.HasPrefix(g.Name, "cp"):
			s.addNode(g, `"node-role.kubernetes.io/control-plane": "",`, `{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}`)
		case strings.HasPrefix(g.Name, "worker"):
			s.addNode(g, "", "")
			workers = append(workers, g.Name)
		}
	}
	for i := range d.IntN(4) {
		s.addWorkload(d, fmt.Sprint("app", i), workers)
	}
	s.addData(d, workers)
	return s
}

func randomCluster(d dice) *pvetest.Cluster {
	c := pvetest.Small()
	c.Guest(200).Lock = ""
	c.Replications = nil
	c.Storages = append(c.Storages, pvetest.Storage{Name: "zfs", Kind: "zfspool", Content: "images,rootdir", Total: 1000 * pvetest.GiB})
	hosts := []string{"pve1", "pve2", "pve3"}
	for i := range c.Guests {
		g := &c.Guests[i]
		if g.Kind != "" || g.State != "" {
			continue
		}
		g.Config = map[string]string{"scsi0": fmt.Sprintf("nas:%d/vm-%[1]d-disk-0.qcow2,size=8G", g.VMID), "net0": "bridge=vmbr0"}
		if d.oneIn(8) {
			g.Host = pick(d, hosts)
		}
		if d.oneIn(4) {
			g.HA = "started"
		}
		switch d.IntN(14) {
		case 0, 1, 2:
			g.Config["scsi0"] = fmt.Sprintf("zfs:vm-%d-disk-0,size=8G", g.VMID)
			if g.HA != "" {
				target := pick(d, slices.DeleteFunc(slices.Clone(hosts), func(h string) bool { return h == g.Host }))
				c.Replications = append(c.Replications, pvetest.Replication{VMID: g.VMID, Target: target, LastSync: 1_700_009_000, Stalled: d.oneIn(2)})
			}
		case 3:
			g.Config["usb0"] = "host=1-2"
		case 4:
			g.Config["net0"] = "bridge=vmbr9"
			c.Host(g.Host).Bridges = []string{"vmbr0", "vmbr9"}
		}
	}
	if db := c.Guest(200); d.oneIn(4) {
		settings := map[string]string{"resources": "vm:200", "nodes": db.Host, "strict": "1"}
		c.HA.Rules = []pvetest.HARule{{Kind: "node-affinity", ID: "pin", Settings: settings}}
	}
	if d.oneIn(2) {
		c.Health.Ceph = pvetest.NewCeph(hosts...)
		if d.oneIn(4) {
			c.Health.Ceph.Pools[0].Size = 2
		}
	}
	if d.oneIn(8) {
		c.Host(pick(d, hosts)).Votes = 3
	}
	if d.oneIn(5) {
		c.Host(pick(d, hosts)).MemoryUsed = 125 * pvetest.GiB
	}
	return c
}

func (s randomStack) add(list, format string, args ...any) {
	s.objects[list] = append(s.objects[list], fmt.Sprintf(format, args...))
}

func (s randomStack) addNode(g pvetest.Guest, role, taint string) {
	s.add(nodeList, `"metadata": {"name": %q, "labels": {%s "kubernetes.io/hostname": %[1]q}}, "spec": {"taints": [%[3]s]},
		"status": {"capacity": %[4]s, "allocatable": %[4]s, "nodeInfo": {"systemUUID": %q}, "conditions": [{"type": "Ready", "status": "True"}]}`,
		g.Name, role, taint, `{"cpu": "4", "memory": "3Gi", "pods": "110"}`, g.UUID)
}

func (s randomStack) addWorkload(d dice, name string, workers []string) {
	replicas, kind, cpu := 1+d.IntN(3), pick(d, []string{"ReplicaSet", "ReplicaSet", "StatefulSet"}), pick(d, []int{100, 100, 1300})
	for i := range replicas {
		pod, node, volumes := fmt.Sprint(name, "-", i), pick(d, workers), ""
		if kind == "StatefulSet" {
			volumes = fmt.Sprintf(`{"name": "data", "persistentVolumeClaim": {"claimName": %q}}`, pod)
			s.add(claimList, `"metadata": {"name": %q, "namespace": "shop", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
				"spec": {"volumeName": %[1]q}, "status": {"phase": "Bound"}`, pod)
			s.add(volumeList, `"metadata": {"name": %q}, "status": {"phase": "Bound"},
				"spec": {"claimRef": {"namespace": "shop", "name": %[1]q}, "local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms":
				[{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [%q]}]}]}}}`, pod, node)
		}
		s.add(podList, `"metadata": {"name": %q, "namespace": "shop", "labels": {"app": %q},
				"managedFields": [{"manager": "kube-controller-manager", "operation": "Update", "fieldsV1": {"f:spec": {}}}],
				"ownerReferences": [{"apiVersion": "apps/v1", "kind": %q, "name": %[2]q, "uid": %[2]q, "controller": true}]},
			"spec": {"nodeName": %[4]q, "volumes": [%s], "containers": [{"name": "app", "resources": {"requests": {"cpu": "%dm"}}}],
				"tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}]},
			"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`, pod, name, kind, node, volumes, cpu)
	}
	if desired := replicas - d.IntN(2); d.oneIn(2) {
		s.add(budgetList, `"metadata": {"name": %q, "namespace": "shop"}, "spec": {"minAvailable": %d, "selector": {"matchLabels": {"app": %[1]q}}},
			"status": {"desiredHealthy": %[2]d, "currentHealthy": %d, "expectedPods": %[3]d, "disruptionsAllowed": %d}`, name, desired, replicas, replicas-desired)
	}
}

// dump returns a file for each list, as the API server gives it.
func (s randomStack) dump() map[string]string {
	files := map[string]string{}
	for _, list := range slices.Sorted(maps.Keys(s.objects)) {
		version, kind, _ := strings.Cut(list, " ")
		var items []string
		for _, object := range s.objects[list] {
			items = append(items, fmt.Sprintf(`{"apiVersion": %q, "kind": %q, %s}`, version, kind, object))
		}
		files["dump/"+kind+".json"] = fmt.Sprintf(`{"apiVersion": %q, "kind": "%sList", "items": [%s]}`, version, kind, strings.Join(items, ",\n"))
	}
	return files
}

package longhorn

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/operator/operatortest"
)

// drainRow is an outcome of longhorn-manager's own code, at commit 5ddaa369f, on fake clients.
type drainRow struct {
	ID      int
	Policy  string
	Nodes   map[string]string
	Drain   []string
	Volumes []volumeRow
	// Each is yes, no or race. The first is without any rebuild.
	Finishes   string
	WithRepair string `json:"finishes_with_repair"`
}

type volumeRow struct {
	Want       int
	AttachedTo string `json:"attached_to"`
	Workload   string // what a drain does to its pod: moves, stops or stays
	Replicas   map[string]string
}

func (row drainRow) build() *operatortest.Builder {
	b := operatortest.New()
	b.Nodes = row.Nodes
	b.Operators = kube.Operators{
		LonghornVolumes:  map[kube.Key]*kube.LonghornVolume{},
		LonghornReplicas: map[kube.Key]*kube.LonghornReplica{},
		LonghornSettings: map[kube.Key]*string{operatortest.Key(drainPolicySetting): &row.Policy},
	}
	for node := range row.Nodes {
		selector := operatortest.Selecting(map[string]string{componentLabel: instanceManager, "longhorn.io/node": node})
		b.Budget(kube.Budget{Key: operatortest.Key("instance-manager-" + node), Selector: selector}, kube.Longhorn, Manages)
	}
	for i, v := range row.Volumes {
		name := fmt.Sprint("volume-", i)
		b.Operators.LonghornVolumes[operatortest.Key(name)] = &kube.LonghornVolume{
			Claim: operatortest.Key(name), AttachedTo: v.AttachedTo, Replicas: v.Want,
		}
		for node, state := range v.Replicas {
			b.Operators.LonghornReplicas[operatortest.Key(name+node)] = replicaIn(state, name, node)
		}
		if v.AttachedTo == "" {
			continue
		}
		pod := b.Pod(name, v.AttachedTo, nil)
		pod.Volumes = &kube.Volumes{Claims: []string{name}}
		b.Moving[pod] = v.Workload == "moves"
		if v.Workload == "stays" {
			pod.Controller = kube.DaemonSet
		}
	}
	return b
}

func replicaIn(state, volume, node string) *kube.LonghornReplica {
	var o ReplicaObject
	o.Spec.Volume, o.Spec.Node = volume, node
	if state == "healthy" || state == "stopped" || state == "failed" {
		o.Spec.HealthyAt = "2026-12-01T10:00:00Z"
	}
	if state == "failed" {
		o.Spec.FailedAt = "2026-12-02T10:00:00Z"
	}
	if state == "healthy" || state == "rebuilding" {
		o.Spec.DesiredState = "running"
	}
	return o.Record(false)
}

func TestDrainsAgainstLonghornsOwnCode(t *testing.T) {
	var byDefault, all operatortest.Tally
	for _, row := range operatortest.Rows[drainRow](t, "testdata/drains.jsonl") {
		b := row.build()
		holds := New(b.Cluster()).Holds(b.Drain(row.Drain...))
		finishes := row.Finishes == "yes" && row.WithRepair == "yes"
		all.Add(t, row.ID, holds, finishes)
		if row.Policy == blockIfLast {
			byDefault.Add(t, row.ID, holds, finishes)
		}
		// These two policies are there to move replicas, so a drain that ends by that is not said to hang.
		evicts := row.Policy == evictAll || row.Policy == evictIfLast
		if evicts && row.WithRepair == "yes" && slices.ContainsFunc(holds, func(h operator.Hold) bool { return h.Reason.Certain() }) {
			t.Errorf("row %d: got %+v", row.ID, holds)
		}
	}
	byDefault.Check(t)
	all.Check(t)
}

func TestDrainIsNotPromisedWithoutLonghornsObjects(t *testing.T) {
	row := drainRow{
		Policy: blockIfLast, Nodes: map[string]string{"a": "up", "b": "up"},
		Volumes: []volumeRow{{Want: 2, Replicas: map[string]string{"a": "stopped", "b": "stopped"}}},
	}
	for part, remove := range map[string]func(*kube.Operators){
		kube.PartLonghornVolumes:  func(o *kube.Operators) { o.LonghornVolumes = nil },
		kube.PartLonghornReplicas: func(o *kube.Operators) { o.LonghornReplicas = nil },
		kube.PartLonghornSettings: func(o *kube.Operators) { o.LonghornSettings = nil },
	} {
		b := row.build()
		remove(&b.Operators)
		if holds := New(b.Cluster()).Holds(b.Drain("a")); len(holds) != 1 || holds[0].Unread != part {
			t.Errorf("without %s: got %+v", part, holds)
		}
	}
}

package rook

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/operator/operatortest"
)

// drainRow is an outcome of Rook's own disruption controller, at commit d0c3b9ce6, on fake clients.
type drainRow struct {
	ID            int
	FailureDomain string `json:"failure_domain"`
	Nodes         map[string]nodeRow
	Drain         []string
	Budgets       map[string]int `json:"budgets_before"` // maxUnavailable, by name
	Finishes      string         // yes, no or race
}

type nodeRow struct {
	Zone     string
	OSDs     []string // up, down or evicted
	Cordoned bool
}

func (row drainRow) build(operatorNode string) *operatortest.Builder {
	b := operatortest.New()
	b.Nodes["other"] = "up"
	b.Replica("Deployment", "rook-ceph-operator", "rook-ceph-operator-1", operatorNode, map[string]string{"app": "rook-ceph-operator"})
	b.Operators = kube.Operators{
		RookClusters: map[kube.Key]*kube.RookCluster{operatortest.Key("ceph"): {HealthKnown: true}},
		RookPools:    map[kube.Key]*kube.RookPools{operatortest.Key("pool"): {{FailureDomain: row.FailureDomain}}},
	}
	var down []string
	for _, node := range slices.Sorted(maps.Keys(row.Nodes)) {
		n := row.Nodes[node]
		b.Nodes[node] = map[bool]string{false: "up", true: "cordoned"}[n.Cordoned]
		for i, state := range n.OSDs {
			id, on := fmt.Sprint(node, i), node
			if state == "evicted" {
				on = ""
			}
			pod := b.Pod("rook-ceph-osd-"+id, on, map[string]string{
				"app": osdApp, "osd": id, "ceph-osd-id": id, locationPrefix + "host": node, locationPrefix + "zone": n.Zone,
			})
			pod.Ready = state == "up"
			if !pod.Ready {
				down = append(down, id)
			}
		}
	}
	for name, allowed := range row.Budgets {
		selector := operatortest.Selecting(map[string]string{"app": osdApp})
		selector.Requirements = append(selector.Requirements, kube.Requirement{Key: "osd", Operator: "NotIn", Values: down})
		if domain, blocking := strings.CutPrefix(name, osdApp+"-"+row.FailureDomain+"-"); blocking {
			selector = operatortest.Selecting(map[string]string{locationPrefix + row.FailureDomain: domain})
		}
		b.Budget(kube.Budget{Key: operatortest.Key(name), Selector: selector, Allowed: allowed}, kube.Rook, Manages)
	}
	return b
}

func TestDrainsAgainstRooksOwnCode(t *testing.T) {
	var tally operatortest.Tally
	for _, row := range operatortest.Rows[drainRow](t, "testdata/drains.jsonl") {
		b := row.build("other")
		tally.Add(t, row.ID, Find(b.Cluster())[0].Holds(b.Drain(row.Drain...)), row.Finishes == "yes")
	}
	tally.Check(t)
}

func TestSecondOSDWaitsForTheOperator(t *testing.T) {
	row := drainRow{FailureDomain: "host", Nodes: map[string]nodeRow{"a": {OSDs: []string{"up", "up"}}}, Budgets: map[string]int{osdApp: 1}}
	b := row.build("a")
	if holds := Find(b.Cluster())[0].Holds(b.Drain("a")); len(holds) != 1 || holds[0].Reason != operator.OperatorDown {
		t.Errorf("got %+v", holds)
	}
}

// The defaults are those of Ceph's osd_pool_default_min_size, and of its monitor for erasure-coded pools.
func TestSizesOfAPool(t *testing.T) {
	for spec, want := range map[string][2]int{
		`"replicated": {"size": 1}`:                                  {1, 1},
		`"replicated": {"size": 2}`:                                  {2, 1},
		`"replicated": {"size": 3}`:                                  {3, 2},
		`"replicated": {"size": 4}`:                                  {4, 2},
		`"replicated": {"size": 2}, "parameters": {"min_size": "2"}`: {2, 2},
		`"erasureCoded": {"dataChunks": 2, "codingChunks": 1}`:       {3, 2},
		`"erasureCoded": {"dataChunks": 4, "codingChunks": 2}`:       {6, 5},
		`"replicated": {"size": 3, "hybridStorage": {}}`:             {0, 0},
	} {
		var o PoolObject
		if err := json.Unmarshal([]byte(`{"spec": {`+spec+`}}`), &o); err != nil {
			t.Fatal(err)
		}
		if pool := (*o.Record("pool"))[0]; [2]int{pool.Size, pool.MinSize} != want {
			t.Errorf("%s: got %+v", spec, pool)
		}
	}
}

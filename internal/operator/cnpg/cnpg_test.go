package cnpg

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/operatortest"
)

// drainRow is an outcome of CloudNativePG's own code, at commit a95a534db, on fake clients.
type drainRow struct {
	ID        int
	Instances []instanceRow
	Drain     []string
	Cordoned  []string `json:"also_cordoned"`
	// Whether the drain finishes if evicted pods stay Pending, and if they come back on other nodes.
	Pinned  string `json:"finishes_pinned"`
	Movable string `json:"finishes_movable"`
}

type instanceRow struct{ Role, Node, State string }

func (row drainRow) build(movable bool, operatorNode string) *operatortest.Builder {
	b := operatortest.New()
	b.Nodes = map[string]string{"n1": "up", "n2": "up", "n3": "up", "n4": "up", "n5": "up", "n6": "up", "other": "up"}
	for _, node := range row.Cordoned {
		b.Nodes[node] = "cordoned"
	}
	b.Replica("Deployment", "cnpg-controller-manager", "operator", operatorNode, nil)
	labels := func(role string) map[string]string {
		return map[string]string{clusterLabel: "pg", "cnpg.io/instanceRole": role}
	}
	for i, instance := range row.Instances {
		pod := b.Replica("Cluster", "pg", fmt.Sprint("pg-", i), instance.Node, labels(instance.Role))
		pod.Ready = instance.State == "ready" || instance.State == "not-streaming"
		b.Moving[pod] = movable
	}
	budget := func(name, role string, desired int) {
		selector := operatortest.Selecting(labels(role))
		b.Budget(kube.Budget{Key: operatortest.Key(name), Selector: selector, DesiredHealthy: desired}, kube.CloudNativePG, Manages)
	}
	budget("pg-primary", "primary", 1)
	if len(row.Instances) >= 3 {
		budget("pg", "replica", len(row.Instances)-2)
	}
	return b
}

func TestDrainsAgainstCloudNativePGsOwnCode(t *testing.T) {
	for _, movable := range []bool{false, true} {
		var tally operatortest.Tally
		for _, row := range operatortest.Rows[drainRow](t, "testdata/drains.jsonl") {
			b, outcome := row.build(movable, "other"), row.Pinned
			if movable {
				outcome = row.Movable
			}
			tally.Add(t, row.ID, New(b.Cluster()).Holds(b.Drain(row.Drain...)), outcome == "yes")
		}
		tally.Check(t)
	}
}

func TestFailovers(t *testing.T) {
	row := drainRow{Instances: []instanceRow{{"primary", "n1", "ready"}, {"replica", "n2", "ready"}, {"replica", "n3", "not-ready"}}}
	b := row.build(false, "n4")
	for _, test := range []struct {
		lost []string
		want []Failover
	}{
		{[]string{"n2"}, nil},
		{[]string{"n1"}, []Failover{{Database: operatortest.Key("pg")}}},
		{[]string{"n1", "n4"}, []Failover{{Database: operatortest.Key("pg"), OperatorLost: true}}},
		{[]string{"n1", "n2"}, nil},
	} {
		if got := New(b.Cluster()).Failovers(b.Drain(test.lost...).Nodes); !slices.Equal(got, test.want) {
			t.Errorf("%v: got %+v", test.lost, got)
		}
	}
}

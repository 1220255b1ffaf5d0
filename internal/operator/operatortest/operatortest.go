// Package operatortest builds small clusters for the tests of the operators' rules.
package operatortest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"testing"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

// Namespace is that of every object.
const Namespace = "default"

// Rows reads a file with one JSON object a line.
func Rows[R any](t *testing.T, path string) []R {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var rows []R
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var row R
		err := decoder.Decode(&row)
		if errors.Is(err, io.EOF) && len(rows) > 0 {
			return rows
		}
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
}

// Builder collects the objects of a cluster.
type Builder struct {
	Nodes     map[string]string // "up", "cordoned" or "down", by name
	Operators kube.Operators
	Moving    map[*kube.Pod]bool // the pods that get another node once they are evicted

	pods    map[string][]*kube.Pod
	budgets map[kube.Key]*kube.Budget
}

// New returns a Builder with no objects.
func New() *Builder {
	return &Builder{
		Nodes: map[string]string{}, Moving: map[*kube.Pod]bool{},
		pods: map[string][]*kube.Pod{}, budgets: map[kube.Key]*kube.Budget{},
	}
}

// Key returns the key of an object.
func Key(name string) kube.Key { return kube.Key{Namespace: Namespace, Name: name} }

// Selecting returns the selector that requires some labels.
func Selecting(labels map[string]string) *kube.Selector {
	s := &kube.Selector{}
	for key, value := range labels {
		s.Requirements = append(s.Requirements, kube.Requirement{Key: key, Operator: kube.In, Values: []string{value}})
	}
	return s
}

// Pod adds a pod of a ReplicaSet that is no workload's. It is Ready if it has a node.
func (b *Builder) Pod(name, node string, labels map[string]string) *kube.Pod {
	pod := &kube.Pod{
		Namespace: Namespace, Name: name, Node: node, Labels: kube.NewLabels(labels), Ready: node != "",
		Controller: kube.ReplicaSet, Demand: &kube.Demand{}, Constraints: &kube.Constraints{},
	}
	b.pods[node] = append(b.pods[node], pod)
	return pod
}

// Replica adds a pod of a workload.
func (b *Builder) Replica(kind, workload, name, node string, labels map[string]string) *kube.Pod {
	pod := b.Pod(name, node, labels)
	pod.Workload = unique.Make(kube.Workload{Namespace: Namespace, Kind: kind, Name: workload})
	return pod
}

// Budget adds a budget, which is the operator's if manages says so.
func (b *Builder) Budget(budget kube.Budget, of kube.Operator, manages func(*kube.Budget) bool) {
	if manages(&budget) {
		budget.Operator = of
	}
	b.budgets[budget.Key] = &budget
}

// Cluster returns what has been added.
func (b *Builder) Cluster() operator.Cluster {
	s := &kube.Snapshot{Unscheduled: kube.NewAllocation(b.pods[""]), Scheduling: kube.Scheduling{Budgets: b.budgets}, Operators: b.Operators}
	for _, name := range slices.Sorted(maps.Keys(b.Nodes)) {
		record := &kube.NodeRecord{
			Name: name, Unschedulable: b.Nodes[name] == "cordoned", Labels: kube.NewLabels(map[string]string{kube.HostnameLabel: name}),
		}
		s.Nodes = append(s.Nodes, kube.Node{NodeRecord: record, Allocation: kube.NewAllocation(b.pods[name])})
	}
	return operator.Cluster{Snapshot: s, Up: func(node string) bool { return b.Nodes[node] != "" && b.Nodes[node] != "down" }}
}

// Drain returns the drain of some nodes.
func (b *Builder) Drain(nodes ...string) operator.Drain {
	d := operator.Drain{Nodes: map[string]bool{}, Moves: func(pod *kube.Pod) maybe.Bool { return maybe.Is(b.Moving[pod]) }}
	for _, node := range nodes {
		d.Nodes[node] = true
	}
	return d
}

// Tally compares predictions with the outcomes of an operator's own code.
type Tally struct{ finishing, refused int }

// Add fails the test if a drain is promised that does not always finish.
func (c *Tally) Add(t *testing.T, id int, holds []operator.Hold, finishes bool) {
	t.Helper()
	if !finishes && len(holds) == 0 {
		t.Errorf("row %d: the drain is promised, and can hang", id)
	}
	if finishes {
		c.finishing++
	}
	if finishes && len(holds) > 0 {
		c.refused++
		t.Logf("row %d: the drain finishes, and is refused for %s", id, holds[0].Reason)
	}
}

// Check fails the test if more than one in ten of the drains that finish was refused.
func (c *Tally) Check(t *testing.T) {
	t.Helper()
	t.Logf("refused %d of the %d drains that finish", c.refused, c.finishing)
	if c.finishing == 0 || 10*c.refused > c.finishing {
		t.Error("that is more than one in ten")
	}
}

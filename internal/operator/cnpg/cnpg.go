// Package cnpg knows when CloudNativePG lets a node be drained, and when it fails over. Its pods and budgets
// show all that is needed, so none of its own objects is read.
package cnpg

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

const (
	clusterLabel  = "cnpg.io/cluster"
	primarySuffix = "-primary"
)

// Manages reports whether a budget is one of the two that the operator keeps for a database.
func Manages(b *kube.Budget) bool {
	name := b.Selector.Required(clusterLabel)
	return name != "" && (b.Name == name || b.Name == name+primarySuffix) &&
		cmp.Or(b.Selector.Required("cnpg.io/instanceRole"), b.Selector.Required("role")) != ""
}

// System is the databases of one cluster.
type System struct {
	cluster      operator.Cluster
	databases    []*database // by name
	operatorPods []*kube.Pod
}

// database is a Cluster of CloudNativePG.
type database struct {
	kube.Key
	primary  *kube.Pod // nil during a switchover
	replicas []*kube.Pod
	// The primary's budget never allows an eviction. The replicas' exists from three instances, and allows one.
	primaryBudget, replicaBudget *kube.Budget
}

// New finds the databases, of which there may be none.
func New(cluster operator.Cluster) *System {
	s, byKey := &System{cluster: cluster}, map[kube.Key]*database{}
	for pod := range cluster.Pods {
		if !pod.IsReplica() {
			continue
		}
		workload := pod.Workload.Value()
		if isOperator(pod, workload) {
			s.operatorPods = append(s.operatorPods, pod)
		}
		if workload.Kind != "Cluster" || operator.Label(pod, clusterLabel) == "" {
			continue
		}
		key := kube.Key{Namespace: pod.Namespace, Name: workload.Name}
		db := cmp.Or(byKey[key], &database{Key: key})
		byKey[key] = db
		if cmp.Or(operator.Label(pod, "cnpg.io/instanceRole"), operator.Label(pod, "role")) == "primary" {
			db.primary = pod
		} else {
			db.replicas = append(db.replicas, pod)
		}
	}
	for _, b := range cluster.BudgetsOf(kube.CloudNativePG) {
		switch db := byKey[kube.Key{Namespace: b.Namespace, Name: b.Selector.Required(clusterLabel)}]; {
		case db == nil:
		case b.Name == db.Name:
			db.replicaBudget = b
		default:
			db.primaryBudget = b
		}
	}
	s.databases = slices.SortedFunc(maps.Values(byKey), func(a, b *database) int { return a.Compare(b.Key) })
	return s
}

// isOperator knows the Deployment of the operator's manifest, and that of its chart.
func isOperator(pod *kube.Pod, workload kube.Workload) bool {
	return workload.Name == "cnpg-controller-manager" ||
		strings.Contains(workload.Name, "cloudnative-pg") || operator.Label(pod, "app.kubernetes.io/name") == "cloudnative-pg"
}

// Holds returns why the operator would not let a drain end. When the primary's node is cordoned,
// it switches over to a replica on a spare node, and the old primary is then evicted as a replica.
func (s *System) Holds(d operator.Drain) []operator.Hold {
	var holds []operator.Hold
	for _, db := range s.databases {
		holds = append(holds, s.holdsOf(db, d)...)
	}
	return holds
}

func (s *System) holdsOf(db *database, d operator.Drain) []operator.Hold {
	evicted := func(pod *kube.Pod) bool { return d.Nodes[pod.Node] && s.cluster.Up(pod.Node) }
	instances := db.replicas
	if db.primary != nil {
		instances = append(slices.Clip(instances), db.primary)
	}
	if !slices.ContainsFunc(instances, evicted) {
		return nil
	}
	switchesOver := db.primaryBudget != nil && db.primary != nil && evicted(db.primary)
	if switchesOver && !slices.ContainsFunc(db.replicas, func(pod *kube.Pod) bool {
		return evicted(pod) && d.Moves(pod) == maybe.Yes || s.cluster.Serves(pod) && s.cluster.Spare(pod.Node, d)
	}) {
		return []operator.Hold{{Reason: operator.NoSuccessor, Budget: db.primaryBudget, Subject: db.Key}}
	}
	moving, left := 0, 0
	for _, pod := range instances {
		if evicted(pod) && d.Moves(pod) == maybe.Yes {
			moving++
		} else if !evicted(pod) && s.cluster.Serves(pod) {
			left++
		}
	}
	if db.replicaBudget != nil {
		// The budget keeps all instances but two, besides the primary. Those that move take turns in the one gap that it allows.
		wanted := max(len(instances), db.replicaBudget.DesiredHealthy+2)
		if missing := wanted - left - moving; missing+min(moving, 1) > 1 {
			return []operator.Hold{{Reason: operator.TooFewInstances, Budget: db.replicaBudget, Subject: db.Key}}
		}
	}
	if switchesOver {
		return s.cluster.NeedsOperator(s.operatorPods, db.primaryBudget, d)
	}
	return nil
}

// Failover is a database that loses its primary and keeps a replica.
type Failover struct {
	Database kube.Key
	// OperatorLost says that the failover waits until the operator's own pod has been replaced.
	OperatorLost bool
}

// Failovers returns those that follow from the death of some nodes.
func (s *System) Failovers(lost map[string]bool) []Failover {
	left := func(pod *kube.Pod) bool { return s.cluster.Serves(pod) && !lost[pod.Node] }
	var failovers []Failover
	for _, db := range s.databases {
		if db.primary != nil && lost[db.primary.Node] && slices.ContainsFunc(db.replicas, left) {
			operatorLost := len(s.operatorPods) > 0 && !slices.ContainsFunc(s.operatorPods, left)
			failovers = append(failovers, Failover{Database: db.Key, OperatorLost: operatorLost})
		}
	}
	return failovers
}

package outage

import (
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/operator/cnpg"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// followOperators adds the facts about volumes and operators to an outcome that has the fates of its pods.
func (k *KubeOutcome) followOperators(mode Mode) {
	volumes := k.Chain.Index.Volumes(k.Cluster)
	k.draining = mode == Maintenance
	k.Drained = k.simulated
	if !k.PodsKnown || volumes == nil {
		return
	}
	// Most clusters have no operator that asks.
	fates := sync.OnceValue(func() map[*kube.Pod]pods.Fate {
		byPod := make(map[*kube.Pod]pods.Fate, len(k.simulated))
		for _, r := range k.simulated {
			byPod[r.Pod] = r.Fate
		}
		return byPod
	})
	drain := operator.Drain{Nodes: map[string]bool{}, Moves: func(pod *kube.Pod) maybe.Bool {
		if fate := fates()[pod]; fate != pods.MayMove && fate != pods.Unknown {
			return maybe.Is(fate == pods.Moves)
		}
		return maybe.Unknown
	}}
	for _, n := range k.Nodes {
		drain.Nodes[n.Name] = true
	}
	k.Volumes = volumes.Lose(k.Chain, func(pod *kube.Pod) bool { return mode == Maintenance && fates()[pod] == pods.Moves })
	k.Holds = volumes.Holds(drain)
	k.Drained = refuseHeld(k.Drained, k.Holds)
	if mode == Loss {
		k.Failovers = volumes.CloudNativePG.Failovers(drain.Nodes)
	}
}

// refuseHeld returns the fates in a drain, with the evictions refused that an operator's budget would keep refusing.
func refuseHeld(fates []pods.Result, holds []operator.Hold) []pods.Result {
	var held []*kube.Budget
	for _, hold := range holds {
		if hold.Reason.Certain() && !slices.Contains(held, hold.Budget) {
			held = append(held, hold.Budget)
		}
	}
	if len(held) == 0 {
		return fates
	}
	fates = slices.Clone(fates)
	for i, r := range fates {
		selects := func(b *kube.Budget) bool { return b.Namespace == r.Pod.Namespace && b.Selector.Matches(r.Pod.Labels) }
		if at := slices.IndexFunc(held, selects); at >= 0 && r.Fate != pods.Refused {
			fates[i].Forecast = &pods.Forecast{Fate: pods.Refused, Reason: pods.Budget, Budgets: held[at : at+1], Pinned: r.Pinned}
		}
	}
	return fates
}

// operatorAssessor says whether Longhorn, Rook and CloudNativePG let a drain end, and which databases fail over.
func operatorAssessor() assessor {
	// A loss needs no drain, so what is not known about one is no gap there.
	needsPolicy := func(k *KubeOutcome) bool {
		unread := slices.ContainsFunc(k.Holds, func(h operator.Hold) bool { return h.Unread == kube.PartLonghornSettings })
		return k.draining && (unread || k.restsOnRead(kube.PartLonghornSettings))
	}
	return assessor{
		needs:      []need{needPods(), {part: kube.PartLonghornSettings, gap: GapReplicas, blocksPlan: true, inKubernetes: needsPolicy}},
		kubernetes: assessOperators,
	}
}

func assessOperators(a *assessment, k *KubeOutcome) {
	for _, failover := range k.Failovers {
		a.add(DatabaseFailsOver{Kube: k, Failover: failover})
	}
	for _, hold := range k.Holds {
		switch held := (Held{Kube: k, Hold: hold}); {
		case a.Mode == Loss && hold.Reason.Certain():
			a.add(DrainWouldBeHeld{Held: held})
		case a.Mode == Loss:
		case hold.Reason.Certain():
			a.add(DrainHeld{Held: held})
		// A part that is not read has its gap already.
		case hold.Reason != operator.NotRead || KubernetesPart(a.snapshot, k.Cluster.Source, hold.Unread).State == PartRead:
			a.add(DrainMayBeHeld{Held: held})
		}
	}
}

// Held is one reason why an operator would keep its budget through a drain.
type Held struct {
	Kube *KubeOutcome
	operator.Hold
}

// DrainHeld is an operator that would not let the drain of a round end.
type DrainHeld struct {
	harm
	Held
}

// Key implements Cause.
func (c DrainHeld) Key() Key { return Key{"plan_drain_refused", c.Kube.budgetSubject(c.Budget)} }

// DrainWouldBeHeld is an operator that would not let a drain end, if one came before the loss.
type DrainWouldBeHeld struct {
	note
	Held
}

// Key implements Cause.
func (c DrainWouldBeHeld) Key() Key { return Key{"drain_refused", c.Kube.budgetSubject(c.Budget)} }

// DrainMayBeHeld is an operator that may not let the drain of a round end.
type DrainMayBeHeld struct {
	gap
	Held
}

// Key implements Cause.
func (c DrainMayBeHeld) Key() Key {
	if c.Reason == operator.OperatorUnseen {
		return gapKey(NotChecked, c.Kube.budgetSubject(c.Budget), GapOperator)
	}
	return gapKey(LossUnknown, c.Kube.budgetSubject(c.Budget), GapDrain)
}

// DatabaseFailsOver is a database of CloudNativePG that takes no writes until a replica has been promoted.
type DatabaseFailsOver struct {
	cost
	Kube *KubeOutcome
	cnpg.Failover
}

// Key implements Cause.
func (c DatabaseFailsOver) Key() Key {
	return Key{"loss_failover", c.Kube.workloadSubject(c.Workload())}
}

// Workload returns the database as the owner of its pods.
func (c DatabaseFailsOver) Workload() kube.Workload {
	return kube.Workload{Namespace: c.Database.Namespace, Kind: "Cluster", Name: c.Database.Name}
}

// stopsWith returns the rule for which nodes stop with a chain.
func stopsWith(chain *storage.Chain) func(*placement.Node) bool {
	return func(n *placement.Node) bool { return chain.Stops(storage.Machine{Host: n.Host, Guest: n.Guest}) }
}

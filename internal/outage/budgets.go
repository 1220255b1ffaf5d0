package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/rook"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// budgetAssessor says whether the PodDisruptionBudgets hold in a loss, and whether they let a drain end.
func budgetAssessor() assessor {
	// A budget can select any pod, and counts only those that are Ready.
	losesReadyPods := func(k *KubeOutcome) bool {
		return k.hasPod(func(p *kube.Pod) bool { return p.Ready && !p.Terminating })
	}
	return assessor{
		needs:      []need{needPods(), {part: kube.PartBudgets, gap: string(pods.GapBudgets), inKubernetes: losesReadyPods}},
		kubernetes: assessBudgets,
	}
}

func assessBudgets(a *assessment, k *KubeOutcome) {
	evicted := k.Evicted()
	refusing := func(r pods.Result) (*kube.Budget, bool) {
		// An operator's refusal has a cause of its own.
		if r.Reason != pods.Budget || len(r.Budgets) == 1 && r.Budgets[0].Operator != "" {
			return nil, false
		}
		return r.Budgets[0], true
	}
	for _, refused := range groupPods(evicted, refusing) {
		evictions := Evictions{Kube: k, Budget: refused[0].Budgets[0], Pods: refused}
		if a.Mode == Maintenance {
			a.add(DrainBlocked{Evictions: evictions})
		} else {
			a.add(DrainRefused{Evictions: evictions})
		}
	}
	if a.Mode == Maintenance {
		a.addUncertainEvictions(k, evicted)
		return
	}
	for _, budget := range k.Budgets {
		if budget.Broken() && !k.isGameBudget(budget.Budget) && !rook.ProtectsDaemons(budget.Budget) {
			a.add(BudgetBroken{Kube: k, Loss: budget})
		}
		if budget.Stale || budget.Failed {
			a.notChecked(string(pods.GapBudgets))
		}
	}
}

// addUncertainEvictions finds the budgets that wait for replacements which may get no node.
func (a *assessment) addUncertainEvictions(k *KubeOutcome, evicted []pods.Result) {
	mayHang := func(r pods.Result) (*kube.Budget, bool) {
		if r.Reason == pods.Budget || len(r.Budgets) == 0 || r.Gap != "" {
			return nil, false
		}
		return r.Budgets[0], true
	}
	for _, queue := range groupPods(evicted, mayHang) {
		if budget := queue[0].Budgets[0]; !k.Refuses(budget) {
			a.add(DrainMayHang{Evictions: Evictions{Kube: k, Budget: budget, Pods: queue}})
		}
	}
}

// Evictions are the pods that a drain evicts and one budget holds up, by name.
type Evictions struct {
	Kube   *KubeOutcome
	Budget *kube.Budget
	Pods   []pods.Result
}

// BudgetBroken is a budget that would have fewer healthy pods than it needs.
type BudgetBroken struct {
	harm
	Kube *KubeOutcome
	Loss pods.BudgetLoss
}

// Key implements Cause.
func (c BudgetBroken) Key() Key { return Key{"loss_budget", c.Kube.budgetSubject(c.Loss.Budget)} }

// DrainBlocked is a budget that would refuse the drain of a round.
type DrainBlocked struct {
	harm
	Evictions
}

// Key implements Cause.
func (c DrainBlocked) Key() Key { return Key{"plan_drain_refused", c.Kube.budgetSubject(c.Budget)} }

// DrainRefused is a budget that would refuse a drain, if one came before the loss.
type DrainRefused struct {
	note
	Evictions
}

// Key implements Cause.
func (c DrainRefused) Key() Key { return Key{"drain_refused", c.Kube.budgetSubject(c.Budget)} }

// DrainMayHang is a budget that lets the drain of a round end only if the evicted pods get other nodes.
type DrainMayHang struct {
	gap
	Evictions
}

// Key implements Cause.
func (c DrainMayHang) Key() Key { return gapKey(LossUnknown, c.Kube.budgetSubject(c.Budget), GapDrain) }

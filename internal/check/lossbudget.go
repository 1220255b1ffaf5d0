package check

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func (r *run) budgetName(k *outage.KubeOutcome, b *kube.Budget) prose.Text {
	return r.of(k.Cluster.Source, say("the budget %s", b.String()))
}

func budgetBroken(r *run, c outage.BudgetBroken) (message, fix prose.Text) {
	fix = say("Drain the host's nodes first, which keeps to the budget.")
	if c.Kube.Refuses(c.Loss.Budget) {
		fix = say("Add a healthy replica on another host, or loosen the budget.")
	}
	return say("%s breaks %s: it needs %s, and %d would be left.",
		r.losing(c.Kube.Hosts...), r.budgetName(c.Kube, c.Loss.Budget), words.Plural(c.Loss.DesiredHealthy, "healthy pod"), c.Loss.Left), fix
}

func drainRefused(r *run, c outage.DrainRefused) (message, fix prose.Text) {
	return r.refusal(c.Evictions)
}

func drainBlocked(r *run, c outage.DrainBlocked) (message, fix prose.Text) {
	return r.refusal(c.Evictions)
}

func (r *run) refusal(e outage.Evictions) (message, fix prose.Text) {
	why := say("allows no disruption now")
	fix = say("Add a healthy replica on another host, or loosen the budget.")
	switch others := e.Pods[0].Budgets[1:]; {
	case len(others) > 0:
		why = say("overlaps with %s", list(others, func(b *kube.Budget) prose.Text { return prose.Plain(b.String()) }))
		fix = say("Let one budget alone select each pod.")
	case e.Budget.Failed:
		why = say("cannot count its pods, as when it selects some of a Job or DaemonSet")
		fix = say("Give it a whole number as minAvailable, or narrow its selector.")
	case e.Budget.Allowed > 0:
		why = say("is used up by pods whose replacements get no node")
		fix = say("Let the replacements run on another host, or loosen the budget.")
	}
	return say("A drain of %s would hang on %s: %s %s.", r.hostNames(e.Kube.Hosts), r.fateNames(e.Kube, e.Pods), r.budgetName(e.Kube, e.Budget), why), fix
}

func drainMayHang(r *run, c outage.DrainMayHang) (message, fix prose.Text) {
	message = say("The drain may hang on %s: it is not certain that %s would get another node.",
		r.budgetName(c.Kube, c.Budget), r.fateNames(c.Kube, c.Pods))
	return message, say("Make room for them on another host, or loosen the budget.")
}

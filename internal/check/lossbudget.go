package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func budgetSubject(c *outage.Cause) Subject {
	subject := kubeSubject(c.Kube)
	subject.Namespace, subject.Budget = c.Budget.Namespace, c.Budget.Name
	return subject
}

func (r *run) budgetName(c *outage.Cause) string {
	return r.of(c.Kube.Cluster.Source, "the budget "+c.Budget.String())
}

func budgetBroken(r *run, c *outage.Cause) {
	b, fix := c.Budget, "Drain the host's nodes first, which keeps to the budget."
	if c.Kube.Refuses(b.Budget) {
		fix = "Add a healthy replica on another host, or loosen the budget."
	}
	r.add(budgetSubject(c), fmt.Sprintf("%s breaks %s: it needs %s, and %d would be left.",
		r.losing(c.Kube.Hosts...), r.budgetName(c), words.Plural(b.DesiredHealthy, "healthy pod"), b.Left), fix)
}

func drainRefused(r *run, c *outage.Cause) {
	first, hosts := c.Pods[0], list(c.Kube.Hosts, r.hostName)
	why, fix := "allows no disruption now", "Add a healthy replica on another host, or loosen the budget."
	switch {
	case len(first.Budgets) > 1:
		why, fix = "overlaps with "+list(first.Budgets[1:], func(b *kube.Budget) string { return b.String() }), "Let one budget alone select each pod."
	case c.Budget.Failed:
		why, fix = "cannot count its pods, as when it selects some of a Job or DaemonSet", "Give it a whole number as minAvailable, or narrow its selector."
	case c.Budget.Allowed > 0:
		why, fix = "is used up by pods whose replacements get no node", "Let the replacements run on another host, or loosen the budget."
	}
	r.add(budgetSubject(c), fmt.Sprintf("A drain of %s would hang on %s: %s %s.", hosts, r.podNames(c.Pods), r.budgetName(c), why), fix)
}

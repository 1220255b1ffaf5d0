package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// budgetOf has the status that the controller gives a budget of app=web.
func budgetOf(healthy, desired int) []kube.Budget {
	return []kube.Budget{{Selector: selecting("app=web"), Healthy: healthy, DesiredHealthy: desired, Allowed: max(healthy-desired, 0)}}
}

func TestEviction(t *testing.T) {
	web := func(on string) []replicas { return []replicas{{name: "web", on: on, asks: "cpu=1"}} }
	with := func(budgets []kube.Budget, change func(*kube.Budget)) []kube.Budget {
		change(&budgets[0])
		return budgets
	}
	unread := func(s *kube.Snapshot) { s.Scheduling.Budgets = nil }
	const refused, stuck, crowded = "refused/budget", "pending/resources(cpu)", "may_move/resources(cpu) or refused"
	runScenarios(t, []scenario{
		{name: "allows none", nodes: "a, b", pods: web("a b"), budgets: budgetOf(2, 2), loss: "moves", drain: refused},
		{name: "a queue", nodes: "a, b", pods: web("a a a"), budgets: budgetOf(3, 2), drain: "moves, moves, moves"},
		{name: "a queue that stalls", nodes: "a, b cpu=0", pods: web("a a a"), budgets: budgetOf(3, 2), drain: stuck + ", " + refused + ", " + refused},
		{name: "allows all that are stuck", nodes: "a, b cpu=0", pods: web("a a"), budgets: budgetOf(2, 0), drain: stuck + ", " + stuck},
		{name: "a sibling is not Ready", nodes: "a, b", pods: web("a b:unready"), budgets: budgetOf(1, 1), drain: refused},
		{name: "a sibling is on a dead node", nodes: "a, b, c down", pods: web("a c"), budgets: budgetOf(2, 1), drain: "may_move or refused"},
		{name: "a sibling waits, and fits", nodes: "a, b", pods: web("a -"), budgets: budgetOf(1, 1), drain: "may_move or refused"},
		{
			name: "a sibling waits for good", nodes: "a, b", budgets: budgetOf(1, 1), drain: refused,
			pods: append(web("a"), replicas{name: "large", on: "-", asks: "cpu=9", labels: "app=web"}),
		},
		{name: "two budgets", nodes: "a, b", pods: web("a b"), budgets: append(budgetOf(2, 0), budgetOf(2, 0)...), drain: refused},
		{name: "a pod that is starting", nodes: "a, b", pods: web("a:starting"), budgets: budgetOf(0, 1), drain: "moves"},
		{name: "not Ready, and the budget is met", nodes: "a, b", pods: web("a:unready b"), budgets: budgetOf(1, 1), drain: "moves"},
		{name: "not Ready, and it is not met", nodes: "a, b", pods: web("a:unready b"), budgets: budgetOf(1, 2), drain: refused},
		{name: "not Ready, and none is desired", nodes: "a, b", pods: web("a:unready"), budgets: budgetOf(0, 0), drain: refused},
		{name: "AlwaysAllow", nodes: "a, b", pods: web("a:unready"), budgets: with(budgetOf(0, 1), func(b *kube.Budget) { b.EvictsUnhealthy = true }), drain: "moves"},
		{name: "no selector", nodes: "a, b", pods: web("a"), budgets: with(budgetOf(0, 1), func(b *kube.Budget) { b.Selector = nil }), drain: "moves"},
		{name: "an empty selector", nodes: "a, b", pods: web("a"), budgets: with(budgetOf(1, 1), func(b *kube.Budget) { b.Selector = selecting("") }), drain: refused},
		{name: "another namespace", nodes: "a, b", pods: []replicas{{name: "web", namespace: "other", on: "a"}}, budgets: budgetOf(0, 1), drain: "moves"},
		{name: "no status yet", nodes: "a, b", pods: web("a"), budgets: with(budgetOf(0, 0), func(b *kube.Budget) { b.Stale = true }), drain: "unknown?budgets"},
		{name: "the controller cannot count", nodes: "a, b", pods: web("a -"), budgets: with(budgetOf(0, 0), func(b *kube.Budget) { b.Stale, b.Failed = true, true }), drain: refused},
		{name: "budgets are not read", nodes: "a, b", pods: web("a"), change: unread, loss: "moves", drain: "unknown?budgets"},
		{name: "nor are they for a pod that is stuck", nodes: "a, b cpu=0", pods: web("a"), change: unread, drain: stuck + "?budgets"},
		{
			name: "room for one, so that the third may be refused", nodes: "a, b cpu=1", pods: web("a a a"), budgets: budgetOf(3, 2),
			drain: crowded + ", " + crowded + ", " + crowded,
		},
		{
			name: "a stuck pod may be refused instead", nodes: "a cpu=9, b cpu=1", budgets: budgetOf(3, 2), drain: stuck + " or refused, " + crowded + ", " + crowded,
			pods: append(web("a a"), replicas{name: "large", on: "a", asks: "cpu=5", labels: "app=web"}),
		},
		{
			name: "refused, and pinned too", nodes: "a, b", budgets: budgetOf(1, 1), drain: refused + " pinned",
			pods:    []replicas{{name: "web", on: "a", volumes: &kube.Volumes{Claims: []string{"data"}}}},
			volumes: map[string]kube.Volume{"data": {NodeAffinity: nodesWith(hostKey + "=a")}},
		},
		{
			name: "a stuck pod may take the last eviction", nodes: "a cpu=9, b", budgets: budgetOf(2, 1), drain: stuck + ", may_move or refused",
			pods: append(web("a"), replicas{name: "large", on: "a", asks: "cpu=5", labels: "app=web"}),
		},
		{
			name: "a pod that is refused needs no room", nodes: "a cpu=9, b", budgets: budgetOf(1, 1), drain: "moves, " + refused,
			pods: append(web("a"), replicas{name: "large", on: "a", asks: "cpu=4"}),
		},
	})
}

func TestBudgetLosses(t *testing.T) {
	for _, tc := range []struct {
		on         string
		lost, left int
		broken     bool
	}{
		{"a b b", 1, 2, false},
		{"a a b", 2, 1, true},
		{"a b c", 1, 1, true},
		{"a a:unready b b:terminating", 1, 1, true},
	} {
		c, going := scenario{nodes: "a, b, c down", pods: []replicas{{name: "web", on: tc.on}}, budgets: budgetOf(3, 2)}.cluster()
		if got := c.BudgetLosses(going); len(got) != 1 || got[0].Lost != tc.lost || got[0].Left != tc.left || got[0].Broken() != tc.broken {
			t.Errorf("%s: got %+v", tc.on, got)
		}
	}
}

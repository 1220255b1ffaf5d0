package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestTaints(t *testing.T) {
	tolerating := func(tolerations ...kube.Toleration) []replicas {
		return []replicas{{name: "web", on: "a", constraints: kube.Constraints{Tolerations: tolerations}}}
	}
	const tainted = "a, b taint=pool:db:NoSchedule"
	runScenarios(t, []scenario{
		{name: "not tolerated", nodes: tainted, pods: tolerating(), both: "pending/taint"},
		{name: "NoExecute", nodes: "a, b taint=pool:db:NoExecute", pods: tolerating(), both: "pending/taint"},
		{name: "a preference", nodes: "a, b taint=pool:db:PreferNoSchedule", pods: tolerating(), both: "moves"},
		{name: "by value", nodes: tainted, pods: tolerating(kube.Toleration{Key: "pool", Value: "db"}), both: "moves"},
		{name: "another value", nodes: tainted, pods: tolerating(kube.Toleration{Key: "pool", Value: "web"}), both: "pending/taint"},
		{name: "by key", nodes: tainted, pods: tolerating(kube.Toleration{Key: "pool", AnyValue: true}), both: "moves"},
		{name: "another effect", nodes: tainted, pods: tolerating(kube.Toleration{Key: "pool", AnyValue: true, Effect: noExecute}), both: "pending/taint"},
		{name: "cordoned", nodes: "a, b cordoned", pods: tolerating(), both: "pending/taint"},
		{name: "down, and not tainted yet", nodes: "a, b down, c cordoned", pods: tolerating(), both: "pending/taint"},
		{name: "everything, so it may come back", nodes: "a, b", pods: tolerating(kube.Toleration{AnyValue: true}), loss: "stays", drain: "may_move"},
		{name: "the cordon", nodes: "a, b", pods: tolerating(kube.Toleration{Key: unschedulable, AnyValue: true}), loss: "moves", drain: "may_move"},
		{name: "a dead node for a while", nodes: "a, b", pods: tolerating(kube.Toleration{Key: unreachable, AnyValue: true, Effect: noExecute, Timed: true}), both: "moves"},
		{name: "a dead node for ever", nodes: "a, b", pods: tolerating(kube.Toleration{Key: unreachable, AnyValue: true, Effect: noExecute}), loss: "stays", drain: "moves"},
	})
}

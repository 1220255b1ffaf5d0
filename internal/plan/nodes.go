package plan

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// names returns those of the nodes that go, work, and match. A drain would hang on one that does not work.
func names(k *outage.KubeOutcome, match func(*placement.Node) bool) []string {
	var found []string
	for _, n := range k.Nodes {
		if n.Up() && match(n) {
			found = append(found, n.Name)
		}
	}
	return found
}

// restartsNodes reports whether a node stops in order to move, and so must be drained before the moves.
func (b *builder) restartsNodes() bool {
	restarting := b.results(func(r guests.Result) bool { return r.Fate == guests.Restarts })
	return slices.ContainsFunc(b.Outcome.Kubernetes, func(k *outage.KubeOutcome) bool {
		return len(names(k, func(n *placement.Node) bool {
			return slices.ContainsFunc(restarting, func(r guests.Result) bool { return r.Guest == n.Guest })
		})) > 0
	})
}

func (b *builder) drains() []stage {
	var stages []stage
	for _, k := range b.Outcome.Kubernetes {
		stages = append(stages, b.drain(k))
	}
	return stages
}

func (b *builder) drain(k *outage.KubeOutcome) stage {
	source := k.Cluster.Source
	kubectl := shell([]string{"kubectl"}, b.Kubectl[source.Name])
	var s stage
	add := func(steps *[]Step, nodes []string, action, message, command string) {
		if len(nodes) == 0 {
			return
		}
		if len(b.Outcome.Kubernetes) > 1 {
			message = "In " + source.Name + ": " + message
		}
		step := b.anywhere(action, message, command)
		step.KubeCluster = source.Name
		if len(nodes) == 1 {
			step.Node = nodes[0]
		}
		*steps = append(*steps, step)
	}

	all := names(k, func(*placement.Node) bool { return true })
	open := names(k, func(n *placement.Node) bool { return !n.Unschedulable })
	// One that is empty and takes pods may have some by the time of its round.
	full := names(k, func(n *placement.Node) bool { return !n.Unschedulable || !n.Drained() })
	var games game.Steps
	for _, here := range k.Games {
		if !here.Present {
			continue
		}
		steps := here.System.Empty(kubectl, full)
		games.BeforeDrain, games.AfterDrain = append(games.BeforeDrain, steps.BeforeDrain...), append(games.AfterDrain, steps.AfterDrain...)
	}

	add(&s.do, open, "cordon", "Keep new pods off "+words.Join(open, "and")+".", kubectl+" cordon "+shell(open))
	for _, step := range games.BeforeDrain {
		add(&s.do, full, step.Action, step.Message, step.Command)
	}
	flags, warning := drainFlags(k.Evicted())
	if len(source.Games) > 0 && len(games.BeforeDrain) == 0 {
		warning += " No game server ran there when this plan was made. If one may have come since, plan again first."
	}
	add(&s.do, full, "drain", "Drain "+words.Join(full, "and")+"."+warning, kubectl+" drain "+shell(full, flags))
	for _, step := range games.AfterDrain {
		add(&s.do, full, step.Action, step.Message, step.Command)
	}
	add(&s.undo, all, "wait_nodes", "Wait for "+words.Join(all, "and")+" to be Ready.", kubectl+" wait --for=condition=Ready --timeout=10m node "+shell(all))
	add(&s.undo, open, "uncordon", "Let pods onto "+words.Join(open, "and")+" again.", kubectl+" uncordon "+shell(open))
	return s
}

// drainFlags has those that lose data only where kubectl would refuse without them.
func drainFlags(evicted []pods.Result) (flags []string, warning string) {
	flags = []string{"--ignore-daemonsets", "--timeout=15m"}
	if slices.ContainsFunc(evicted, func(r pods.Result) bool { return !r.Pod.Pinned() && r.Pod.Volumes != nil && r.Pod.Volumes.EmptyDir }) {
		flags, warning = append(flags, "--delete-emptydir-data"), " What pods keep in an emptyDir is lost."
	}
	if slices.ContainsFunc(evicted, func(r pods.Result) bool { return r.Fate == pods.Gone }) {
		flags, warning = append(flags, "--force"), warning+" Pods with no controller end for good."
	}
	return flags, warning
}

func (b *builder) foundCordoned() []string {
	var nodes []string
	for _, k := range b.Outcome.Kubernetes {
		nodes = append(nodes, names(k, func(n *placement.Node) bool { return n.Unschedulable })...)
	}
	if len(nodes) == 0 {
		return nil
	}
	return []string{words.Join(nodes, "and") + " cordoned"}
}

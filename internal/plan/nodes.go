package plan

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// workingNodes returns the nodes that go, are up, and match. A drain would hang on one that is not up.
func workingNodes(k *outage.KubeOutcome, match func(*placement.Node) bool) Nodes {
	nodes := Nodes{Source: k.Cluster.Source}
	for _, n := range k.Nodes {
		if n.Up() && match(n) {
			nodes.Names = append(nodes.Names, n.Name)
		}
	}
	return nodes
}

// restartsNodes reports whether a node stops in order to move, and so must be drained before the moves.
func (b *builder) restartsNodes() bool {
	restarting := b.results(func(r guests.Result) bool { return r.Fate == guests.Restarts })
	restarts := func(n *placement.Node) bool {
		return slices.ContainsFunc(restarting, func(r guests.Result) bool { return r.Guest == n.Guest })
	}
	return slices.ContainsFunc(b.outcome.Kubernetes, func(k *outage.KubeOutcome) bool { return len(workingNodes(k, restarts).Names) > 0 })
}

func (b *builder) drains() []stage {
	var stages []stage
	for _, k := range b.outcome.Kubernetes {
		stages = append(stages, b.cordon(k), b.drain(k))
	}
	return stages
}

func (b *builder) cordon(k *outage.KubeOutcome) stage {
	var s stage
	if all := workingNodes(k, func(*placement.Node) bool { return true }); len(all.Names) > 0 {
		s.undo = undoing(b.anywhere(WaitNodes{Nodes: all}, settleTimeout))
	}
	if open := workingNodes(k, func(n *placement.Node) bool { return !n.Unschedulable }); len(open.Names) > 0 {
		s.do = []Step{b.anywhere(Cordon{Nodes: open}, commandTimeout)}
		s.undo = append(s.undo, undoing(b.anywhere(Cordon{Nodes: open, Uncordon: true}, commandTimeout))...)
	}
	return s
}

func (b *builder) drain(k *outage.KubeOutcome) stage {
	// One that is empty and takes pods may have some by the time of its round.
	nodes := workingNodes(k, func(n *placement.Node) bool { return !n.Unschedulable || !n.Drained() })
	if len(nodes.Names) == 0 {
		return stage{}
	}
	var s stage
	var releases []Step
	for _, here := range k.Games {
		if !here.Present {
			continue
		}
		s.do = append(s.do, b.anywhere(WaitPlayers{Nodes: nodes, System: here.System}, longTimeout))
		if !here.System.RemovesPods {
			release := b.anywhere(ReleaseGameServers{Nodes: nodes, System: here.System}, settleTimeout)
			release.Undoes = len(s.do)
			releases = append(releases, release)
		}
	}
	drain := b.newDrain(k, nodes)
	drain.MayMissPlayers = len(nodes.Source.Games) > 0 && len(s.do) == 0
	s.do = append(s.do, Step{Action: drain, Timeout: drain.PerNode * time.Duration(len(nodes.Names))})
	s.do = append(s.do, releases...)
	return s
}

// newDrain goes by kubectl's own filters, which look at every pod that it does not skip, terminating or not.
func (b *builder) newDrain(k *outage.KubeOutcome, nodes Nodes) Drain {
	removed := map[game.ID]bool{}
	for _, system := range nodes.Source.GameSystems() {
		removed[system.ID] = system.RemovesPods
	}
	drain := Drain{Nodes: nodes}
	var longestGrace int32
	for _, n := range k.Nodes {
		if n.Allocation == nil || !slices.Contains(nodes.Names, n.Name) {
			continue
		}
		for _, pod := range n.Allocation.Pods {
			if pod.SkippedByDrain || removed[pod.Game] {
				continue
			}
			if outage.IsStuck(pod, b.Snapshot.Time) {
				drain.SkipsStuckPods = true
				continue
			}
			drain.DeletesEmptyDirs = drain.DeletesEmptyDirs || pod.Volumes != nil && pod.Volumes.EmptyDir
			drain.EndsBarePods = drain.EndsBarePods || pod.Controller == kube.NoController
			longestGrace = max(longestGrace, pod.GraceSeconds)
		}
	}
	drain.PerNode = b.scaled(drainTimeout) + (time.Duration(longestGrace) * time.Second).Truncate(time.Minute)
	return drain
}

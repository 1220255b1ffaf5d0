package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// planChecks word the causes that only maintenance has.
func planChecks() []Check {
	return []Check{
		{
			ID: "plan_drain_refused", CauseDoc: "a PodDisruptionBudget, or the operator that manages it, would refuse the drain",
			Words: []wording{wordedBy(drainBlocked), wordedBy(drainHeld)},
		},
		{ID: "plan_guest_down", CauseDoc: "a guest cannot move, and is down for the reboot", Words: []wording{wordedBy(guestStaysDown)}},
		{ID: "plan_guest_restart", CauseDoc: "a container stops in order to move", Words: []wording{wordedBy(guestRestarts)}},
		{
			ID: "plan_replication", Words: []wording{wordedBy(mustReplicateFirst)},
			CauseDoc: "a guest's replication fails or is late, and its migration must first catch up",
		},
		{
			ID: "plan_workload_restart", Words: []wording{wordedBy(workloadRestarts)}, Merge: mergedBy(restartsInDrain, workloadsRestart),
			CauseDoc: "the drain evicts every Ready pod of a workload at once, and they start elsewhere",
		},
		{ID: "plan_pod_stuck", CauseDoc: "a pod is stuck terminating, so the drain does not wait for it", Words: []wording{wordedBy(podStuck)}},
		{ID: "plan_players", CauseDoc: "the round waits for occupied game servers", Words: []wording{wordedBy(playersAwaited)}},
	}
}

func guestStaysDown(r *run, c outage.GuestStaysDown) (message, fix prose.Text) {
	why, remedy := Why(c.Host.Source, c.Result)
	return say("%s is down for the reboot: %s.", r.fateName(c.GuestFate).Capital(), why), remedy
}

func guestRestarts(r *run, c outage.GuestRestarts) (message, fix prose.Text) {
	return say("%s restarts on its way out, and again on its way back.", r.fateName(c.GuestFate).Capital()), say("A container cannot move live.")
}

func mustReplicateFirst(r *run, c outage.MustReplicateFirst) (message, fix prose.Text) {
	message = say("The migration of %s must first replicate its disks to %s, and fails if that does.",
		r.fateName(c.GuestFate), peer(c.Host.Source, c.Job.Target))
	if c.Age > 0 {
		message = say("%s The copy there is %s old.", message, words.Duration(c.Age))
	}
	return message, mendReplication(c.Replica)
}

func workloadRestarts(r *run, c outage.WorkloadRestarts) (message, fix prose.Text) {
	fix = say("A PodDisruptionBudget would make the drain move them one by one.")
	if c.Workload.Pods == 1 {
		fix = say("It has no second replica.")
	}
	message = say("%s is down until it has started on another node.", r.workloadName(c.WorkloadStop))
	return prose.Sentences(message, widerEffect(c.WorkloadStop)), fix
}

func workloadMayStop(r *run, c outage.WorkloadMayStop) (message, fix prose.Text) {
	return say("%s may stop: it is not certain that any of its pods gets another node.", r.workloadName(c.WorkloadStop)),
		say("Make room for them on another host, or move one by hand first.")
}

func podStuck(r *run, c outage.PodStuckTerminating) (message, fix prose.Text) {
	source := c.Kube.Cluster.Source
	fix = say("Check the kubelet of node %s.", NodeName(source, c.Pod.Node))
	if c.Pod.HasFinalizers {
		fix = say("It has a finalizer. Find out why the controller that set it does not remove it.")
	}
	return say("%s should have ended %s ago. The drain does not wait for it, so it stops with its node.",
		r.of(source, r.podNames(source, c.Pod)).Capital(), words.Duration(r.Time.Sub(*c.Pod.DeletionDeadline))), fix
}

func playersAwaited(r *run, c outage.PlayersAwaited) (message, fix prose.Text) {
	servers := prose.Plain(words.Plural(c.Games.Occupied, "occupied "+c.Games.System.Title+" server"))
	return say("The round waits for the players of %s.", r.of(c.Kube.Cluster.Source, servers)), say("That takes as long as they play.")
}

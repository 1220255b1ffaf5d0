package check

import (
	"fmt"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// planChecks word the causes that only maintenance has.
func planChecks() []Check {
	return []Check{
		{ID: "plan_drain_refused", Causes: []outage.Kind{outage.DrainBlocked}, CauseDoc: "a PodDisruptionBudget would refuse the drain", Explain: drainRefused},
		{ID: "plan_guest_down", Causes: []outage.Kind{outage.GuestStaysDown}, CauseDoc: "a guest cannot move, and is down for the reboot", Explain: guestStaysDown},
		{ID: "plan_guest_restart", Causes: []outage.Kind{outage.GuestRestarts}, CauseDoc: "a container stops in order to move", Explain: guestRestarts},
		{
			ID: "plan_workload_restart", Causes: []outage.Kind{outage.WorkloadRestarts}, Explain: workloadRestarts,
			CauseDoc: "the drain evicts every Ready pod of a workload at once, and they start elsewhere",
		},
		{ID: "plan_players", Causes: []outage.Kind{outage.PlayersAwaited}, CauseDoc: "the round waits for occupied game servers", Explain: playersAwaited},
	}
}

func guestStaysDown(r *run, c *outage.Cause) {
	r.add(fateSubject(c), fmt.Sprintf("%s is down for the reboot: %s.", words.Capital(r.GuestName(c.Fate.Guest)), c.Fate.Why), c.Fate.Remedy)
}

func guestRestarts(r *run, c *outage.Cause) {
	r.add(fateSubject(c), words.Capital(r.GuestName(c.Fate.Guest))+" restarts on its way out, and again on its way back.", "A container cannot move live.")
}

func workloadRestarts(r *run, c *outage.Cause) {
	fix := "A PodDisruptionBudget would make the drain move them one by one."
	if c.Workload.Pods == 1 {
		fix = "It has no second replica."
	}
	r.add(workloadSubject(c.Kube, c.Workload.Workload), r.workloadName(c)+" is down until it has started on another node.", fix)
}

func playersAwaited(r *run, c *outage.Cause) {
	r.add(kubeSubject(c.Kube), fmt.Sprintf("The round waits for the players of %s.", r.of(c.Kube.Cluster.Source, words.Plural(c.Games.Occupied, "occupied "+c.Games.System.Title+" server"))),
		"That takes as long as they play.")
}

func drainUnknown(r *run, c *outage.Cause) {
	if c.Workload != nil {
		r.add(workloadSubject(c.Kube, c.Workload.Workload), fmt.Sprintf("%s may stop: it is not certain that any of its pods gets another node.", r.workloadName(c)),
			"Make room for them on another host, or move one by hand first.")
		return
	}
	r.add(budgetSubject(c), fmt.Sprintf("The drain may hang on %s: it is not certain that %s would get another node.", r.budgetName(c), r.podNames(c.Pods)),
		"Make room for them on another host, or loosen the budget.")
}

// Lasts reports whether the finding of a plan is a cost or a gap that the loss of the
// host may still have, once the plan has emptied it.
func (f *Finding) Lasts() bool {
	switch f.cause.Kind {
	case outage.QDeviceDisconnected, outage.OnlyPodStops, outage.BarePodStops, outage.NoRoomForPods:
		return true
	case outage.NotChecked:
		return !f.cause.OfGuests
	}
	return f.Accepted && !strings.HasPrefix(f.Check, "plan_")
}

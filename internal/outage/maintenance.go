package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// maintain works out a reboot for which the host's guests are moved, and the nodes
// of those that cannot move live are drained. Backups and players are waited for.
func (m *Model) maintain(s Scenario) *Outcome {
	o, h := &Outcome{Mode: Maintenance}, s.Hosts[0].Host
	m.checkSources(o, s.Hosts)
	if h == nil {
		return o
	}
	hosts := []*placement.Host{h}
	p := m.assessProxmox(o, hosts)
	p.Guests = m.empty(h, s.CopyDisks)
	p.addGuestCauses(o)
	migrating := map[*proxmox.Guest]bool{}
	for i := range p.Guests.Results {
		switch r := &p.Guests.Results[i]; r.Fate {
		// What a stuck guest's node would cost is no second blocker, since the guest must move.
		case guests.Migrates, guests.Stuck:
			migrating[r.Guest] = true
		case guests.Restarts:
			o.add(Cause{Kind: GuestRestarts, Proxmox: p, Host: h, Fate: r})
		case guests.Stops:
			o.add(Cause{Kind: GuestStaysDown, Proxmox: p, Host: h, Fate: r})
		}
	}
	for _, c := range m.clusters {
		c.assess(o, hosts, migrating).simulateDrain(o)
	}
	return o
}

// simulateDrain gives the pods their fates, and adds the causes that follow from those.
func (k *KubeOutcome) simulateDrain(o *Outcome) {
	if !k.PodsKnown {
		return
	}
	simulator, nodes := k.simulator()
	k.Drained = simulator.Simulate(pods.Drain, nodes)
	k.Games = k.index.games.on(k.Nodes)
	for i := range k.Games {
		if k.Games[i].Occupied > 0 {
			o.add(Cause{Kind: PlayersAwaited, Kube: k, Games: &k.Games[i]})
		}
	}
	evicted := k.Evicted()
	k.addRefusals(o, DrainBlocked, evicted)
	k.addPodCauses(o, evicted)
	k.addPinnedVolumes(o)
	mayHang := func(r pods.Result) (*kube.Budget, bool) {
		if r.Reason == pods.Budget || len(r.Budgets) == 0 || r.Gap != "" {
			return nil, false
		}
		return r.Budgets[0], true
	}
	for _, queue := range groupPods(evicted, mayHang) {
		if budget := queue[0].Budgets[0]; !k.Refuses(budget) {
			o.add(Cause{Kind: DrainUnknown, Kube: k, Pods: queue, Budget: &pods.BudgetLoss{Budget: budget}})
		}
	}
	budgets := simulator.BudgetLosses(nodes)
	for i := range k.Workloads {
		k.drainWorkload(o, &k.Workloads[i], budgets)
	}
}

// Evicted returns the fates in a drain, but for those of game servers that are taken off the nodes before it.
func (k *KubeOutcome) Evicted() []pods.Result {
	removed := map[game.ID]bool{}
	for _, system := range k.Cluster.Source.GameSystems() {
		removed[system.ID] = system.RemovesPods
	}
	return slices.DeleteFunc(slices.Clone(k.Drained), func(r pods.Result) bool { return removed[r.Pod.Game] })
}

// drainWorkload adds the cause for a workload that serves only from the drained nodes.
func (k *KubeOutcome) drainWorkload(o *Outcome, w *Workload, budgets []pods.BudgetLoss) {
	fates := k.DrainOf(w.Workload)
	some := func(wanted ...pods.Fate) bool {
		return slices.ContainsFunc(fates, func(r pods.Result) bool { return slices.Contains(wanted, r.Fate) })
	}
	// A drain evicts all at once, unless a budget makes it wait for replacements.
	paced := slices.ContainsFunc(budgets, func(b pods.BudgetLoss) bool {
		return b.DesiredHealthy > 0 && b.Namespace == w.Namespace && b.Selector.Matches(fates[0].Pod.Labels)
	})
	switch {
	case some(pods.Refused), paced && some(pods.Moves, pods.MayMove, pods.Unknown):
		return
	case some(pods.Moves):
		o.add(Cause{Kind: WorkloadRestarts, Kube: k, Workload: w})
	case w.Pods > 1 && some(pods.MayMove, pods.Unknown):
		o.add(Cause{Kind: DrainUnknown, Kube: k, Pods: fates, Workload: w})
	default:
		k.addStop(o, w)
	}
}

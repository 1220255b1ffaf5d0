package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// lossChecks word what an outage costs. For the whole stack they leave out what
// no operator could change, such as that everything stands on a lone host.
func lossChecks() []Check {
	return []Check{
		{
			ID: "loss_control_plane", Severity: Critical, Collector: "placement", Run: eachLoss(controlPlaneAtRisk),
			Doc:      "losing a host stops a control plane; a warning with under three members, and info with under three hosts",
			CauseDoc: "etcd's majority, or the last API server, runs there", Words: []wording{wordedBy(controlPlaneStops)},
		},
		{
			ID: "loss_quorum", Severity: Warning, Collector: "placement", Doc: "losing a host costs Proxmox its quorum", Run: eachCluster(quorumAtRisk),
			CauseDoc: "Proxmox would lose its quorum", Words: []wording{wordedBy(quorumStops)},
		},
		{
			ID: "loss_ceph", Words: []wording{wordedBy(cephStops)},
			CauseDoc: "Ceph's placement groups are not clean, it would lose its monitors' majority or a pool's `min_size`, or a flag stops its I/O",
		},
		{
			ID: "loss_ceph_recovery", Words: []wording{wordedBy(cephStaysDegraded)},
			CauseDoc: "a flag such as `norecover` keeps Ceph degraded once the host is back. `noup` blocks a round, as `loss_ceph`",
		},
		{
			ID: "loss_ha_stuck", Severity: Warning, Collector: "placement", Run: atRisk(guestStuck, hasOwnObstacle),
			Doc:      "HA could not recover a guest if its host were lost",
			CauseDoc: "HA should move or recover a guest, and cannot", Words: []wording{wordedBy(guestStuck)},
		},
		{
			ID: "loss_stale_replica", Words: []wording{wordedBy(startsFromReplica), wordedBy(startsFromStaleReplica)},
			CauseDoc: "HA would start a guest from a replica of its disks. The answer is no if the replication fails, is late or is disabled",
		},
		{
			ID: "loss_workload", Severity: Warning, Collector: "placement",
			Run:      atRisk(workloadStops, func(r *run, c outage.WorkloadStops) bool { return r.avoidable(c.Kube) && c.Kube.TakesPods && !c.Hangs }),
			Doc:      "a workload of two or more pods serves from one host alone, though a node elsewhere takes pods",
			CauseDoc: "a workload of two or more pods serves from there alone", Words: []wording{wordedBy(workloadStops)},
		},
		{
			ID: "loss_single_pod", CauseDoc: "a workload's only pod runs there. Three or more that restart elsewhere share one finding",
			Words: []wording{wordedBy(onlyPodStops)}, Merge: mergedBy(restartsByItself, onlyPodsRestart),
		},
		{ID: "loss_budget", CauseDoc: "fewer healthy pods would be left than a PodDisruptionBudget needs", Words: []wording{wordedBy(budgetBroken)}},
		{ID: "loss_bare_pod", CauseDoc: "a pod with no controller runs there", Words: []wording{wordedBy(barePodStops)}},
		{
			ID: "loss_pod_room", Severity: Warning, Collector: "placement",
			Run:      atRisk(noRoomForPods, func(r *run, c outage.NoRoomForPods) bool { return r.avoidable(c.Kube) }),
			Doc:      "pods of a host would be left without a node, for lack of resources",
			CauseDoc: "pods would be left without a node, for lack of resources", Words: []wording{wordedBy(noRoomForPods)},
		},
		{
			ID: "loss_ha_room", Severity: Warning, Collector: "placement", Run: atRisk(noRoomForGuests, nil),
			Doc:      "a host's HA guests would not fit on the others",
			CauseDoc: "its HA guests would not fit on the others", Words: []wording{wordedBy(noRoomForGuests)},
		},
		{
			ID: "loss_ha_overfill", Severity: Warning, Collector: "placement", Run: atRisk(hostOverfilled, nil),
			Doc:      "after losing a host, HA would send another more than it has memory for, though there is room elsewhere",
			CauseDoc: "HA would send another host more than it has memory for. It blocks a round",
			Words:    []wording{wordedBy(hostOverfilled), wordedBy(roundOverfillsHost)},
		},
		{ID: "loss_guest_task", CauseDoc: "a guest is locked, as by a backup", Words: []wording{wordedBy(taskInterrupted)}},
		{ID: "unexpected_guest", CauseDoc: "a guest runs there that `--only-guests` does not list", Words: []wording{wordedBy(unexpectedGuest)}},
		{
			ID: LossUnknown, Severity: Warning, Collector: "placement", Run: lossesUnknown,
			Doc:      "a node could be on any host; info if the votes are not known",
			CauseDoc: "what was read does not tell; the label `what` names [the gap](#gaps)",
			Words: []wording{
				wordedBy(partUnread), wordedBy(quorumUnknown), wordedBy(cephUnknown), wordedBy(hostNotOnline), wordedBy(guestsUnknown),
				wordedBy(guestRoomUnknown), wordedBy(guestFateUnknown), wordedBy(drainMayHang), wordedBy(workloadMayStop),
				wordedBy(nodeHostUnknown), wordedBy(controlPlaneUnknown), wordedBy(gameServersUnknown),
				wordedBy(rookUnknown), wordedBy(drainMayBeHeld),
			},
		},
		{
			ID: NotChecked, CauseDoc: "something is not read, or not understood; the label `what` names [the gap](#gaps)",
			Words: []wording{
				wordedBy(unchecked), wordedBy(partUnread), wordedBy(ruleNotUnderstood), wordedBy(nodeMayRunHere),
				wordedBy(serverUnknown), wordedBy(driverUnknown), wordedBy(objectMissing), wordedBy(drainMayBeHeld),
				wordedBy(datastoreUnknown), wordedBy(controllersUnknown),
			},
		},
		{
			ID: "drain_refused", CauseDoc: "a PodDisruptionBudget, or the operator that manages it, would refuse a drain of its nodes",
			Words: []wording{wordedBy(drainRefused), wordedBy(drainWouldBeHeld)},
		},
		{ID: "volume_pinned", CauseDoc: "a pod cannot move, since its volume can be used only there", Words: []wording{wordedBy(volumePinned)}},
		{ID: "other_hosts_down", CauseDoc: "other hosts are down already, or shutting down", Words: []wording{wordedBy(otherHostsDown)}},
		{ID: "pods_waiting", CauseDoc: "pods wait for a node already", Words: []wording{wordedBy(podsWaiting)}},
		{
			ID: "assumed_zfs_cache", Words: []wording{wordedBy(assumedZFSCache)},
			CauseDoc: "its HA guests fit only if the ZFS cache of the other hosts shrinks",
		},
		{ID: LossGuests, CauseDoc: "the guests that stop with it", Words: []wording{wordedBy(guestsStop), wordedBy(haGuestsStop)}},
		{
			ID: "assumed_bare_metal", Words: []wording{wordedBy(assumedBareMetal)},
			CauseDoc: "a `not_found` node cannot be in any guest there, so it outlives the host",
		},
		{
			ID: "assumed_hosted_control_plane", Words: []wording{wordedBy(assumedHostedControlPlane)},
			CauseDoc: "a cluster with no control-plane node is taken to have its control plane elsewhere",
		},
	}
}

// avoidable reports whether what stands on the host could stand on another.
func (r *run) avoidable(k *outage.KubeOutcome) bool {
	return len(r.Placement.Hosts) > 1 && k.Hosts[0].State == proxmox.Online
}

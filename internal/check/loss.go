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
			Doc:      "losing a host stops a control plane; a warning if it has fewer than three members, and info with fewer than three hosts",
			CauseDoc: "etcd would lose its majority, or the last API server would stop", Words: []wording{wordedBy(controlPlaneStops)},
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
			Doc:      "all Ready pods of a workload with two or more pods are on one host, although another host has a schedulable node",
			CauseDoc: "all Ready pods of a workload with two or more pods are on the host", Words: []wording{wordedBy(workloadStops)},
		},
		{
			ID: "loss_single_pod", CauseDoc: "a workload's only pod runs on the host. Three or more that restart elsewhere share one finding",
			Words: []wording{wordedBy(onlyPodStops)}, Merge: mergedBy(restartsByItself, onlyPodsRestart),
		},
		{ID: "loss_budget", CauseDoc: "fewer healthy pods would be left than a PodDisruptionBudget needs", Words: []wording{wordedBy(budgetBroken)}},
		{ID: "loss_bare_pod", CauseDoc: "a pod without a controller runs on the host", Words: []wording{wordedBy(barePodStops)}},
		{
			ID: "loss_pod_room", Severity: Warning, Collector: "placement",
			Run:      atRisk(noRoomForPods, func(r *run, c outage.NoRoomForPods) bool { return r.avoidable(c.Kube) }),
			Doc:      "pods of a host would be left without a node, for lack of resources",
			CauseDoc: "pods would be left without a node, for lack of resources", Words: []wording{wordedBy(noRoomForPods)},
		},
		{
			ID: "loss_ha_room", Severity: Warning, Collector: "placement", Run: atRisk(noRoomForGuests, nil),
			Doc:      "a host's HA guests would not fit on the others",
			CauseDoc: "the host's HA guests would not fit on the other hosts", Words: []wording{wordedBy(noRoomForGuests)},
		},
		{
			ID: "loss_ha_overfill", Severity: Warning, Collector: "placement", Run: atRisk(hostOverfilled, nil),
			Doc:      "after the loss of a host, HA would overfill another host's memory, although there is room elsewhere",
			CauseDoc: "HA would overfill another host's memory. In a plan, this blocks the round",
			Words:    []wording{wordedBy(hostOverfilled), wordedBy(roundOverfillsHost)},
		},
		{ID: "loss_guest_task", CauseDoc: "a guest is locked, as by a backup", Words: []wording{wordedBy(taskInterrupted)}},
		{
			ID: "unexpected_guest", Words: []wording{wordedBy(unexpectedGuest)},
			CauseDoc: "the host runs a guest that `--only-guests` does not list",
		},
		{
			ID: LossUnknown, Severity: Warning, Collector: "placement", Run: lossesUnknown,
			Doc:      "it is not known which host a node is on; info if only the votes for quorum are unknown",
			CauseDoc: "the data that was read cannot settle the answer; the label `what` names [the gap](#gaps)",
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
		{
			ID: "volume_pinned", Words: []wording{wordedBy(volumePinned)},
			CauseDoc: "a pod cannot move, because its volume is tied to its node or host",
		},
		{ID: "other_hosts_down", CauseDoc: "other hosts are down already, or shutting down", Words: []wording{wordedBy(otherHostsDown)}},
		{ID: "pods_waiting", CauseDoc: "pods wait for a node already", Words: []wording{wordedBy(podsWaiting)}},
		{
			ID: "assumed_zfs_cache", Words: []wording{wordedBy(assumedZFSCache)},
			CauseDoc: "the host's HA guests fit only if the ZFS cache of the other hosts shrinks",
		},
		{ID: LossGuests, CauseDoc: "guests stop together with the host", Words: []wording{wordedBy(guestsStop), wordedBy(haGuestsStop)}},
		{
			ID: "assumed_bare_metal", Words: []wording{wordedBy(assumedBareMetal)},
			CauseDoc: "a node matches no guest, so it is assumed to be bare metal and to survive the host",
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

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
			ID: "loss_control_plane", Severity: Critical, Collector: "placement", Run: eachLoss(outage.ControlPlaneStops, controlPlaneAtRisk),
			Doc:    "losing a host stops a control plane; a warning with under three members, and info with under three hosts",
			Causes: []outage.Kind{outage.ControlPlaneStops}, CauseDoc: "etcd's majority, or the last API server, runs there",
			Explain: func(r *run, c *outage.Cause) { r.controlPlaneStops(Critical, c.Kube) },
		},
		{
			ID: "loss_quorum", Severity: Warning, Collector: "placement", Doc: "losing a host costs Proxmox its quorum", Run: eachQuorumLoss(outage.QuorumStops, quorumStops),
			Causes: []outage.Kind{outage.QuorumStops}, CauseDoc: "Proxmox would lose its quorum",
			Explain: func(r *run, c *outage.Cause) { quorumStops(r, c.Proxmox, c.Proxmox.Hosts) },
		},
		{ID: "loss_ceph", Causes: []outage.Kind{outage.CephStops}, CauseDoc: "Ceph's placement groups are not clean, or it would lose its monitors' majority or a pool's `min_size`", Explain: cephStops},
		{
			ID: "loss_ha_stuck", Severity: Warning, Collector: "placement", Run: eachLoss(outage.GuestStuck, guestAtRisk),
			Doc:    "HA could not recover a guest if its host were lost",
			Causes: []outage.Kind{outage.GuestStuck}, CauseDoc: "HA should move or recover a guest, and cannot", Explain: guestStuck,
		},
		{
			ID: "loss_workload", Severity: Warning, Collector: "placement", Run: eachLoss(outage.WorkloadStops, workloadAtRisk),
			Doc:    "a workload of two or more pods serves from one host alone, though a node elsewhere takes pods",
			Causes: []outage.Kind{outage.WorkloadStops}, CauseDoc: "a workload of two or more pods serves from there alone", Explain: workloadStops,
		},
		{ID: "loss_single_pod", Causes: []outage.Kind{outage.OnlyPodStops}, CauseDoc: "a workload's only pod runs there", Explain: onlyPodStops},
		{ID: "loss_budget", Causes: []outage.Kind{outage.BudgetBroken}, CauseDoc: "fewer healthy pods would be left than a PodDisruptionBudget needs", Explain: budgetBroken},
		{ID: "loss_bare_pod", Causes: []outage.Kind{outage.BarePodStops}, CauseDoc: "a pod with no controller runs there", Explain: barePodStops},
		{
			ID: "loss_pod_room", Severity: Warning, Collector: "placement", Doc: "pods of a host would be left without a node, for lack of resources", Run: eachLoss(outage.NoRoomForPods, podRoomAtRisk),
			Causes: []outage.Kind{outage.NoRoomForPods}, CauseDoc: "pods would be left without a node, for lack of resources", Explain: noRoomForPods,
		},
		{
			ID: "loss_ha_room", Severity: Warning, Collector: "placement", Run: eachLoss(outage.NoRoomForGuests, noRoomForGuests),
			Doc:    "a host's HA guests would not fit on the others",
			Causes: []outage.Kind{outage.NoRoomForGuests}, CauseDoc: "its HA guests would not fit on the others", Explain: noRoomForGuests,
		},
		{
			ID: "loss_ha_overfill", Severity: Warning, Collector: "placement", Run: eachLoss(outage.HostOverfilled, hostOverfilled),
			Doc:    "after losing a host, HA would send another more than it has memory for, though there is room elsewhere",
			Causes: []outage.Kind{outage.HostOverfilled}, CauseDoc: "HA would send another host more than it has memory for", Explain: hostOverfilled,
		},
		{ID: "loss_guest_task", Causes: []outage.Kind{outage.TaskInterrupted}, CauseDoc: "a guest is locked, as by a backup", Explain: taskInterrupted},
		{
			ID: LossUnknown, Severity: Warning, Collector: "placement", Doc: "a node could be on any host; info if the votes are not known", Run: lossesUnknown,
			Causes: []outage.Kind{
				outage.ObjectsMissing, outage.ObjectsLoading, outage.QuorumUnknown, outage.CephUnknown, outage.HostNotOnline, outage.GuestsUnknown, outage.GuestRoomUnknown,
				outage.GuestFateUnknown, outage.DrainUnknown,
				outage.NodeHostUnknown, outage.ControlPlaneUnknown, outage.GameServersUnknown,
			},
			CauseDoc: "the state or the fate of a host or guest is unknown, a drain may hang or stop a workload, the votes are not known, Ceph cannot tell or is not read while a host is down, a dump lacks pods, a source is still loading, game servers are not read, or a node is unmatched for any reason but `not_found`",
			Explain:  explainDoubt,
		},
		{ID: NotChecked, Causes: []outage.Kind{outage.NotChecked}, CauseDoc: "something that could change the answer was not checked; the label `what` names it", Explain: notChecked},
		{ID: "drain_refused", Causes: []outage.Kind{outage.DrainRefused}, CauseDoc: "a PodDisruptionBudget would refuse a drain of its nodes", Explain: drainRefused},
		{ID: "volume_pinned", Causes: []outage.Kind{outage.VolumePinned}, CauseDoc: "a pod cannot move, since its volume can be used only there", Explain: volumePinned},
		{ID: "other_hosts_down", Causes: []outage.Kind{outage.OtherHostsDown}, CauseDoc: "other hosts are down already", Explain: otherHostsDown},
		{ID: "pods_waiting", Causes: []outage.Kind{outage.PodsWaiting}, CauseDoc: "pods wait for a node already", Explain: podsWaiting},
		{ID: "assumed_zfs_cache", Causes: []outage.Kind{outage.CacheGivesWay}, CauseDoc: "its HA guests fit only if the ZFS cache of the other hosts shrinks", Explain: assumedZFSCache},
		{ID: LossGuests, Causes: []outage.Kind{outage.GuestsStop, outage.HAGuestsStop}, CauseDoc: "the guests that stop with it", Explain: guestsStop},
		{ID: "assumed_bare_metal", Causes: []outage.Kind{outage.BareMetal}, CauseDoc: "a `not_found` node is taken to be bare metal, which outlives any host", Explain: assumedBareMetal},
		{
			ID: "assumed_hosted_control_plane", Causes: []outage.Kind{outage.HostedControlPlane}, Explain: assumedHostedControlPlane,
			CauseDoc: "a cluster with no control-plane node is taken to have its control plane elsewhere",
		},
	}
}

func kubeSubject(k *outage.KubeOutcome) Subject {
	subject := hostsSubject(k.Hosts...)
	subject.KubeCluster = k.Cluster.Source.Name
	return subject
}

// avoidable reports whether what stands on the host could stand on another.
func (r *run) avoidable(k *outage.KubeOutcome) bool {
	return len(r.Placement.Hosts) > 1 && k.Hosts[0].State == proxmox.Online
}

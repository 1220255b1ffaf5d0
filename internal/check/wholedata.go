package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// redundancyChecks find the copies, daemons and replicas that are missing while all still works. The next host must wait for them.
func redundancyChecks() []Check {
	return []Check{
		{
			ID: "control_plane_member_down", Severity: Warning, Collector: "node", Whole: true, Run: eachKubernetes(memberDown),
			Doc: "a node of the control plane is Ready, and its etcd or API server is not",
		},
		{
			ID: "replica_not_ready", Severity: Info, Collector: "node", Whole: true, Run: eachKubernetes(replicasNotReady),
			Doc: "a workload has a pod that is on a Ready node, and is not Ready",
		},
		{
			ID: "volume_degraded", Severity: Warning, Collector: "placement", Whole: true, Run: eachVolumes(longhornDegraded),
			Reads: []string{kube.PartLonghornVolumes, kube.PartLonghornReplicas}, Doc: "an attached Longhorn volume lacks a replica",
		},
		{
			ID: "rook_degraded", Severity: Warning, Collector: "placement", Whole: true, Run: eachVolumes(rookDegraded),
			Reads: []string{kube.PartRookClusters},
			Doc:   "Rook's Ceph has placement groups that are not clean, or lacks an OSD, a monitor or a metadata server",
		},
		{
			ID: "ceph_daemon_down", Severity: Info, Collector: "ceph", Whole: true, Run: eachCluster(cephDaemonDown),
			Reads: []string{proxmox.PartCeph}, Doc: "Ceph lacks a monitor, its manager, or a metadata server or its standby",
		},
	}
}

// eachVolumes looks at each Kubernetes cluster whose pods are known.
func eachVolumes(look func(*run, *kube.Snapshot, *storage.Volumes)) func(*run) {
	return func(r *run) {
		if r.Placement == nil {
			return
		}
		for i := range r.Placement.Clusters {
			if volumes := r.model.Storage().Volumes(&r.Placement.Clusters[i]); volumes != nil {
				look(r, r.Placement.Clusters[i].Source, volumes)
			}
		}
	}
}

// unplacedControlPlane returns what is known of a control plane without Proxmox.
func unplacedControlPlane(source *kube.Snapshot) *outage.ControlPlane {
	unplaced := &placement.Cluster{Source: source, Nodes: make([]placement.Node, len(source.Nodes))}
	for i := range source.Nodes {
		unplaced.Nodes[i].Node = &source.Nodes[i]
	}
	return outage.NewControlPlane(unplaced)
}

func memberDown(r *run, source *kube.Snapshot) {
	plane := unplacedControlPlane(source)
	for i, n := range slices.Concat(plane.Members, plane.APIServers) {
		repeated := i >= len(plane.Members) && slices.Contains(plane.Members, n)
		if component := plane.Failing(n); component != "" && n.Ready() && !repeated {
			r.add(Subject{KubeCluster: source.Name, Node: n.Name},
				say("%s is Ready, but its %s is not, so it does not count for the control plane.", r.nodeName(node{n, source}), component),
				say("To see why: `kubectl -n kube-system get pods --field-selector %s`", "spec.nodeName="+n.Name))
		}
	}
}

func replicasNotReady(r *run, source *kube.Snapshot) {
	counts := map[kube.Workload]int{}
	var workloads []kube.Workload
	for i := range source.Nodes {
		n := &source.Nodes[i]
		if n.Allocation == nil || !n.Ready() {
			continue
		}
		for _, replica := range n.Allocation.Replicas {
			if replica.Ready {
				continue
			}
			w := replica.Workload.Value()
			if counts[w]++; counts[w] == 1 {
				workloads = append(workloads, w)
			}
		}
	}
	slices.SortFunc(workloads, CompareWorkloads)
	for _, w := range workloads {
		r.add(workloadSubject(source, w),
			say("%s has %s that %s not Ready.", r.of(source, ownerName(source, w)), words.Plural(counts[w], "pod"), isOrAre(counts[w])),
			say("To see why: `kubectl -n %s get pods`", w.Namespace))
	}
}

// operatorUnread adds the finding for an operator that runs, and whose objects a dump lacks. Any other reason is a gap by
// the check's Reads.
func (r *run) operatorUnread(source *kube.Snapshot, part string) {
	if state := outage.KubernetesPart(r.Snapshot, source, part); r.wholeOnly && state.State == outage.PartAbsent {
		state.What = outage.GapReplicas
		check := r.check
		r.addCauses([]outage.Cause{state})
		r.check = check
	}
}

func longhornDegraded(r *run, source *kube.Snapshot, volumes *storage.Volumes) {
	if part := volumes.Longhorn.Unread(); part != "" && volumes.Longhorn.Runs() {
		r.operatorUnread(source, part)
	}
	for _, v := range volumes.Longhorn.Rebuilding() {
		claim := v.Subject()
		r.add(Subject{KubeCluster: source.Name, Namespace: claim.Namespace, Claim: claim.Name},
			say("%s is degraded, with %d of its %s good.",
				r.of(source, say("The Longhorn volume %s", claim.String())), len(volumes.Longhorn.Copies(v)), words.Plural(v.Replicas, "replica")),
			say("Bring back any node that is down, and wait for the rebuild. To follow it: `kubectl get volumes.longhorn.io -A`"))
	}
}

func rookDegraded(r *run, source *kube.Snapshot, volumes *storage.Volumes) {
	for _, c := range volumes.Rook {
		if c.Record == nil {
			r.operatorUnread(source, kube.PartRookClusters)
		}
		var troubles []string
		if down := c.Down(); len(down) > 0 {
			troubles = append(troubles, words.Join(down, "and")+" "+isOrAre(len(down))+" down")
		}
		if c.GroupsUnclean() {
			troubles = append(troubles, "its placement groups are not clean")
		}
		if c.DaemonMissing() {
			troubles = append(troubles, "Ceph misses a monitor, a manager or a metadata server")
		}
		if c.Record != nil && !c.Record.HealthKnown {
			troubles = append(troubles, "Rook does not report its health")
		}
		if len(troubles) > 0 {
			r.add(Subject{KubeCluster: source.Name, Namespace: c.Namespace},
				say("%s is not whole: %s.", r.rookName(source, c.Namespace), words.Join(troubles, "and")), seeRookStatus(c.Namespace))
		}
	}
}

func cephDaemonDown(r *run, source *proxmox.Snapshot) {
	status, layout := source.Cluster.Ceph.Status, source.Cluster.Ceph.Layout
	if status == nil {
		return
	}
	raised := func(names ...string) bool {
		return slices.ContainsFunc(status.Checks, func(c proxmox.CephCheck) bool { return slices.Contains(names, c.Name) })
	}
	add := func(lacks string) {
		r.add(Subject{PVECluster: source.Name}, say("Ceph of %s lacks %s.", clusterName(source), lacks),
			say("Start it. To see which: `ceph status`"))
	}
	if raised("MON_DOWN") || layout != nil && slices.ContainsFunc(layout.Monitors, func(m proxmox.CephMonitor) bool { return !m.InQuorum }) {
		add("a monitor")
	}
	if !status.ManagerUp {
		add("a manager")
	}
	if raised("MDS_ALL_DOWN", "FS_DEGRADED", "FS_WITH_FAILED_MDS", "MDS_UP_LESS_THAN_MAX") {
		add("a metadata server, so a CephFS is offline or degraded")
	} else if raised("MDS_INSUFFICIENT_STANDBY") {
		add("a standby metadata server")
	}
}

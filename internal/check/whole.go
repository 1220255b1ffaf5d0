package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

func wholeChecks() []Check {
	return []Check{{
		ID: "ceph_groups_unclean", Severity: Info, Collector: "ceph", Run: eachCluster(cephGroupsUnclean),
		Doc: "placement groups lack copies, or are being moved",
	}}
}

func cephGroupsUnclean(r *run, source *proxmox.Snapshot) {
	status := source.Cluster.Ceph.Status
	if status != nil && slices.ContainsFunc(status.Groups, func(g proxmox.CephGroups) bool { return !g.Clean() }) {
		r.add(Subject{PVECluster: source.Name}, "Ceph of "+source.Name+" has placement groups that are not clean, so no host with OSDs can go.", "To follow them: ceph pg stat")
	}
}

// missingChecks find something that is not back yet.
func missingChecks() []string {
	return []string{
		SourceDown, "quorum_lost", "host_offline", "host_unknown", "host_silent", "host_maintenance", "ceph_groups_inactive", "ceph_groups_unclean",
		"guest_ha_failed", "guest_not_running", ControlPlaneDegraded, "node_not_ready", "pods_unscheduled",
	}
}

// Missing returns the findings that keep the stack from being whole, of whatever severity.
func Missing(snapshot *stack.Snapshot, options Options) []Finding {
	return slices.DeleteFunc(StackWith(snapshot, options, nil), func(f Finding) bool {
		// A part that gives only metrics has no say in it.
		return !slices.Contains(missingChecks(), f.Check) || f.Check == SourceDown && f.Severity != Critical
	})
}

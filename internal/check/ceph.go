package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func cephChecks() []Check {
	reads := []string{proxmox.PartCeph}
	return []Check{
		{
			ID: "ceph_paused", Severity: Critical, Collector: "ceph", Reads: reads, Whole: true, Run: eachCluster(cephPaused),
			Doc: "the flag `pauserd`, `pausewr` or `full` stops I/O",
		},
		{
			ID: "ceph_groups_inactive", Severity: Critical, Collector: "ceph", Reads: reads, Whole: true, Run: eachCluster(cephGroupsInactive),
			Doc: "placement groups serve no I/O, which Ceph itself may call only a warning",
		},
		{
			ID: "ceph_health", Severity: Warning, Collector: "ceph", Reads: reads, Run: eachCluster(cephHealth),
			Doc: "Ceph raises a check that is not muted; critical for an error, info for a flag such as `noout`",
		},
		{
			ID: "ceph_groups_unclean", Severity: Info, Collector: "ceph", Reads: reads, Whole: true, Run: eachCluster(cephGroupsUnclean),
			Doc: "placement groups lack copies, or are being moved",
		},
		{
			ID: "ceph_unread", Severity: Info, Collector: "ceph", Reads: reads, Run: eachCluster(cephUnread),
			Doc: "the cluster has Ceph, but the exporter reads /etc/pve, and only the API has Ceph's state",
		},
	}
}

func cephPaused(r *run, source *proxmox.Snapshot) {
	if flags := source.Cluster.Ceph.PausedBy(); len(flags) > 0 {
		r.add(Subject{PVECluster: source.Name},
			say("Ceph of %s has the flag %s, so guests hang on their disks.", clusterName(source), words.Join(flags, "and")), unpauseCeph(flags))
	}
}

func cephGroupsUnclean(r *run, source *proxmox.Snapshot) {
	status := source.Cluster.Ceph.Status
	if status != nil && slices.ContainsFunc(status.Groups, func(g proxmox.CephGroups) bool { return !g.Clean() }) {
		r.add(Subject{PVECluster: source.Name},
			say("Ceph of %s has placement groups that are not clean, so no host with OSDs can go.", clusterName(source)),
			say("To follow them: `ceph pg stat`"))
	}
}

func cephGroupsInactive(r *run, source *proxmox.Snapshot) {
	status := source.Cluster.Ceph.Status
	if status == nil || !status.ManagerUp {
		return
	}
	if _, _, inactive := status.CountGroups(); inactive > 0 {
		r.add(Subject{PVECluster: source.Name},
			say("Ceph of %s has %s that cannot be read or written, so guests hang on their disks.", clusterName(source), words.Plural(inactive, "placement group")),
			say("Bring back the OSDs that are down. To see which: `ceph health detail`"))
	}
}

func cephHealth(r *run, source *proxmox.Snapshot) {
	status := source.Cluster.Ceph.Status
	if status == nil {
		return
	}
	for _, c := range status.Checks {
		if c.Muted {
			continue
		}
		severity, fix := Warning, say("On a host with Ceph, run: `ceph health detail`")
		switch {
		case c.Severity == proxmox.CephError:
			severity = Critical
		case c.Name == "OSDMAP_FLAGS" || c.Name == "OSD_FLAGS":
			severity, fix = Info, say("When the work is done, unset them. To see which: `ceph health detail`")
		}
		r.addAs(severity, Subject{PVECluster: source.Name}, say("Ceph of %s reports %s: %s", clusterName(source), c.Name, words.FullStop(c.Message)), fix)
	}
}

func cephUnread(r *run, source *proxmox.Snapshot) {
	for _, p := range source.Skipped {
		if p.Name == proxmox.PartCeph && p.Denied == nil && source.Cluster.Ceph.Exists {
			r.add(Subject{PVECluster: source.Name}, say("Proxmox cluster %s has Ceph, and this source does not show its state.", clusterName(source)),
				say("Read the API itself, with `--proxmox.url`. With the .deb, set SOURCE in /etc/default/pvestack-exporter."))
		}
	}
}

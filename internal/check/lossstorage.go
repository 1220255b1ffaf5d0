package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// dataLossChecks word what loses its data with a host.
func dataLossChecks() []Check {
	return []Check{
		{
			ID: "loss_storage", Severity: Warning, Collector: "placement",
			Run:      atRisk(storageStops, func(r *run, _ outage.StorageStops) bool { return len(r.Placement.Hosts) > 1 }),
			Doc:      "guests run from a storage that another host, or a guest on it, serves",
			CauseDoc: "the host, or a guest on it, serves a storage that other guests run from", Words: []wording{wordedBy(storageStops)},
		},
		{
			ID: "loss_volume", Severity: Warning, Collector: "placement", Run: volumesAtRisk,
			Doc:      "losing one host would make a volume unavailable that a pod uses",
			CauseDoc: "a volume in use would lose its last copy, its pool's `min_size` or its server; or Rook's Ceph cannot spare the nodes",
			Words:    []wording{wordedBy(volumeStops), wordedBy(rookStops)},
		},
		{
			ID: "volume_on_one_host", Severity: Warning, Collector: "placement",
			Run:      atRisk(idleVolumeStops, func(r *run, c outage.IdleVolumeStops) bool { return r.avoidable(c.Kube) }),
			Doc:      "losing one host would make a volume unavailable that no pod uses",
			CauseDoc: "a volume that no pod uses would be out of reach", Words: []wording{wordedBy(idleVolumeStops)},
		},
		{
			ID: "loss_essential_guest", Severity: Warning, Collector: "placement",
			Run:      atRisk(essentialGuestStops, func(_ *run, c outage.EssentialGuestStops) bool { return c.Hangs }),
			Doc:      "a guest with the essential tag runs from a storage that another host serves",
			CauseDoc: "a guest with the essential tag would stop or hang", Words: []wording{wordedBy(essentialGuestStops)},
		},
		{ID: "loss_host_path", CauseDoc: "a pod moves, and the data in its `hostPath` volume stays", Words: []wording{wordedBy(dataLeftBehind)}},
		{ID: "loss_failover", CauseDoc: "a database of CloudNativePG loses its primary", Words: []wording{wordedBy(databaseFailsOver)}},
	}
}

// volumesAtRisk leaves out a Ceph that is only recovering, which has a check of its own.
func volumesAtRisk(r *run) {
	atRisk(volumeStops, func(r *run, c outage.VolumeStops) bool { return r.avoidable(c.Kube) })(r)
	atRisk(rookStops, func(r *run, c outage.RookStops) bool {
		_, recovering := c.Reason.(ceph.GroupsNotReady)
		return r.avoidable(c.Kube) && !recovering
	})(r)
}

func (r *run) machineName(m storage.Machine) prose.Text {
	if m.Guest == nil {
		return say("the host %s", r.hostName(m.Host))
	}
	return r.GuestName(m.Host.Source, m.Guest)
}

func storageStops(r *run, c outage.StorageStops) (message, fix prose.Text) {
	s := c.Storage
	return say("%s stops storage %s, which %s serves, and with it %s.", r.losing(c.Hosts...), s.Name, r.machineName(s.Server),
			list(s.Hung, r.machineName)),
		say("Moving those guests does not help. Move their disks off %s, or shut them down before the server and accept the outage.", s.Name)
}

func essentialGuestStops(r *run, c outage.EssentialGuestStops) (message, fix prose.Text) {
	name := r.machineName(c.Machine)
	switch {
	case c.Hangs:
		return say("%s takes away the disks of %s, which is tagged as essential.", r.losing(c.Hosts...), name),
			say("Move its disks to a storage that does not depend on another host.")
	case r.planning():
		fix = say("It cannot migrate live, so pick a time for the outage, and accept `%s`.", FormatKey(c.Key()))
	default:
		fix = say("Migrate it first if it can, or accept the outage.")
	}
	return say("%s stops %s, which is tagged as essential.", r.losing(c.Hosts...), name), fix
}

func serverUnknown(r *run, c outage.ServerUnknown) (message, fix prose.Text) {
	s := c.Server
	serves := say("volumes that are in use")
	if s.Storage != nil {
		serves = say("storage %s", s.Storage.Name)
	}
	outside := say("If it is a machine outside Proxmox, accept `%s`.",
		FormatKey(outage.Key{Kind: outage.NotChecked, Subject: Subject{Address: s.Address}}))
	suspects := prose.Join(s.Guests, "or", r.machineName)
	fix = say("If it is a guest, add the tag %s to that guest.", s.Address)
	if len(s.Guests) == 0 {
		suspects = say("a pod behind a Service, and Services are not read")
		fix = say("Let the exporter list Services, or save them in the dump.")
	}
	return say("It is not known who has the address %s, which serves %s. It could be %s.", s.Address, serves, suspects),
		prose.Sentences(fix, outside)
}

func driverUnknown(r *run, c outage.DriverUnknown) (message, fix prose.Text) {
	accept := FormatKey(outage.Key{Kind: outage.NotChecked, Subject: Subject{Driver: c.Driver}})
	return say("It is not known where %s keeps the data of its volumes.", r.of(c.Kube.Cluster.Source, say("the driver %s", c.Driver))),
		say("If that data outlives any one host, accept `%s`.", accept)
}

func objectMissing(r *run, c outage.ObjectMissing) (message, fix prose.Text) {
	return say("%s A volume in use is missing from %s.", NotCheckedSentence([]string{c.Key().What}),
			r.of(c.Kube.Cluster.Source, say("the part %s", c.Part))),
		say("If this is a dump, save it again with the command in docs/kubernetes.md.")
}

func volumeStops(r *run, c outage.VolumeStops) (message, fix prose.Text) {
	why, fix := r.whyVolumeStops(c.VolumeLoss)
	return say("%s takes away %s: %s.", r.losing(c.Kube.Hosts...), r.volumeName(c.VolumeLoss), why), fix
}

func idleVolumeStops(r *run, c outage.IdleVolumeStops) (message, fix prose.Text) {
	why, fix := r.whyVolumeStops(c.VolumeLoss)
	return say("%s takes away %s, which no pod uses now: %s.", r.losing(c.Kube.Hosts...), r.volumeName(c.VolumeLoss), why), fix
}

func (r *run) volumeName(c outage.VolumeLoss) prose.Text {
	source := c.Kube.Cluster.Source
	if c.Claim == "" {
		return r.of(source, say("a volume of %s", ownerName(source, outage.Owner(c.Users[0]))))
	}
	return r.of(source, say("the volume %s/%s", c.Namespace, c.Claim))
}

func (r *run) whyVolumeStops(c outage.VolumeLoss) (why, fix prose.Text) {
	switch w := c.Why.(type) {
	case storage.NoReplica:
		return whyNoReplica(c.Kube.Cluster.Source, w)
	case storage.CephStops:
		return rookReason(w.Rook, w.Reason)
	case storage.ServerStops:
		why = say("%s serves it", r.machineName(w.Machine))
		if w.Storage != "" {
			why = say("it is on storage %s, which %s serves", w.Storage, r.machineName(w.Machine))
		}
		return why, say("Move the data to storage that outlives a host, or accept the outage.")
	case storage.ServiceStops:
		return say("the pods behind the Service %s serve it, and stop or lose their own data", w.Service.String()),
			say("Drain their nodes first if they can move, or accept the outage.")
	}
	panic(fmt.Sprintf("no words for %T", c.Why))
}

func namedNodes(source *kube.Snapshot, names []string) prose.Text {
	return list(names, func(name string) prose.Text { return NodeName(source, name) })
}

func whyNoReplica(source *kube.Snapshot, w storage.NoReplica) (why, fix prose.Text) {
	why = say("all its good replicas are on %s", namedNodes(source, w.Nodes))
	switch {
	case w.Wanted == 1:
		return say("its only replica is on %s", namedNodes(source, w.Nodes)), say("Give it a second replica, on another host.")
	case len(w.Nodes) < w.Wanted:
		return why, say("Wait until Longhorn has rebuilt the others. %s", keepReplicasApart())
	}
	return why, say("%s Then delete one replica, which Longhorn rebuilds on another host.", keepReplicasApart())
}

func keepReplicasApart() prose.Text {
	return say("To keep replicas apart, label each node %s=HOST, and set Longhorn's replica-zone-soft-anti-affinity to false.", kube.ZoneLabel)
}

func rookStops(r *run, c outage.RookStops) (message, fix prose.Text) {
	why, fix := rookReason(c.Namespace, c.Reason)
	return say("%s cannot spare %s: %s.", r.rookName(c.Kube.Cluster.Source, c.Namespace), r.hostNames(c.Kube.Hosts), why), fix
}

func rookUnknown(r *run, c outage.RookUnknown) (message, fix prose.Text) {
	why, fix := rookReason(c.Namespace, c.Reason)
	name := r.rookName(c.Kube.Cluster.Source, c.Namespace)
	return say("Whether %s can spare %s is not known: %s.", name, r.hostNames(c.Kube.Hosts), why), fix
}

func (r *run) rookName(source *kube.Snapshot, namespace string) prose.Text {
	return r.of(source, say("Rook's Ceph in %s", namespace))
}

func seeRookStatus(namespace string) prose.Text {
	return say("To see its state: `kubectl -n %s describe cephcluster`", namespace)
}

func hostAsFailureDomain() prose.Text {
	return say("Make the Proxmox host the failure domain: label each node %s=HOST, and give the pools the failureDomain zone.", kube.ZoneLabel)
}

// rookReason is CephReason for a Ceph of Rook's, which is mended through Kubernetes.
func rookReason(namespace string, reason ceph.Reason) (clause, fix prose.Text) {
	switch c := reason.(type) {
	case ceph.PoolBelowMinSize:
		fix = hostAsFailureDomain()
		if c.Pool.Size <= c.Pool.MinSize {
			fix = say("Give the pool a size above its min_size, so that it has a copy to spare.")
		}
		return say("the pool %s/%s can be left with %d of %d copies, below its min_size of %d",
			namespace, c.Pool.Name, c.Left, c.Pool.Size, c.Pool.MinSize), fix
	case ceph.MonitorsMinority:
		clause, fix = CephReason(c)
		if len(c.OutOfQuorum) == 0 {
			fix = say("Spread the monitors over the hosts, by their placement in the CephCluster.")
		}
		return clause, fix
	case ceph.GroupsNotReady:
		return say("its placement groups are not clean"), say("Bring back any OSD that is down, and wait. %s", seeRookStatus(namespace))
	case ceph.RuleNotUnderstood:
		return say("the rule of the pool %s is not understood", c.Pool), say("Ask Ceph itself, with ceph osd ok-to-stop in Rook's toolbox.")
	case ceph.NoPools:
		return say("no pool of it is defined in Kubernetes"), seeRookStatus(namespace)
	case ceph.NoManager:
		return say("Rook does not report its health"), seeRookStatus(namespace)
	}
	clause, _ = CephReason(reason)
	return clause, seeRookStatus(namespace)
}

func dataLeftBehind(r *run, c outage.DataLeftBehind) (message, fix prose.Text) {
	source := c.Kube.Cluster.Source
	return say("%s moves %s to another node, and its data in the hostPath %s stays behind.", r.losing(c.Kube.Hosts...),
			r.of(source, ownerName(source, c.Workload)), c.Path),
		say("Give it a volume that follows it, or pin it to its node. If every node mounts that folder, accept this.")
}

package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/rook"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// volumeAssessor says which volumes lose their last copy or their server.
func volumeAssessor() assessor {
	// A pod on any node may use a server that stops.
	needs := []need{{part: kube.PartPods, gap: GapPods, required: true, inKubernetes: always[KubeOutcome]}}
	restOn := func(what string, parts ...string) {
		for _, part := range parts {
			// A part that is read may lack a replica or a pool, and then too much seems lost.
			isRead := func(k *KubeOutcome) bool { return k.restsOnRead(part) }
			// A part that is not read leaves a gap only where a volume or a daemon shows that it is needed.
			isMissed := func(k *KubeOutcome) bool { return k.Volumes != nil && slices.Contains(k.Volumes.Unread, part) }
			needs = append(needs,
				need{part: part, gap: what, blocksPlan: true, inKubernetes: isRead, required: true},
				need{part: part, gap: what, blocksPlan: true, inKubernetes: isMissed})
		}
	}
	restOn(string(pods.GapVolumes), kube.PartVolumes, kube.PartClaims)
	restOn(GapServer, kube.PartServices)
	restOn(GapReplicas, kube.PartLonghornVolumes, kube.PartLonghornReplicas)
	restOn(GapReplicas, kube.PartRookClusters, kube.PartRookPools, kube.PartRookFilesystems, kube.PartRookObjectStores)
	return assessor{needs: needs, kubernetes: assessVolumes}
}

// restsOnRead reports whether the volumes rest on a part that the source reads, and that may be down or incomplete.
func (k *KubeOutcome) restsOnRead(part string) bool {
	isRead := slices.ContainsFunc(k.Cluster.Source.Parts, func(p health.Part) bool { return p.Name == part })
	return isRead && k.Volumes != nil && k.Volumes.RestsOn(part)
}

func assessVolumes(a *assessment, k *KubeOutcome) {
	if k.Volumes == nil {
		return
	}
	for _, down := range k.Volumes.Down {
		// Proxmox's own Ceph has a cause of its own.
		if stops, ok := down.Why.(storage.CephStops); ok && stops.Rook == "" {
			continue
		}
		if lost := (VolumeLoss{Kube: k, Down: down}); len(down.Users) > 0 {
			a.add(VolumeStops{VolumeLoss: lost})
		} else {
			a.add(IdleVolumeStops{VolumeLoss: lost})
		}
	}
	for _, o := range k.Volumes.Rook {
		a.addRookCauses(k, o)
	}
	for _, server := range k.Volumes.Servers {
		a.serverUnknown(k.Hosts, server)
	}
	for _, driver := range k.Volumes.Drivers {
		a.add(DriverUnknown{Kube: k, Driver: driver})
	}
	for _, part := range k.Volumes.Unread {
		if KubernetesPart(a.snapshot, k.Cluster.Source, part).State == PartRead {
			a.add(ObjectMissing{Kube: k, Part: part})
		}
	}
	a.addDataLeftBehind(k)
}

// addRookCauses adds what no volume's own cause says.
func (a *assessment) addRookCauses(k *KubeOutcome, o storage.RookOutcome) {
	for _, reason := range o.Reasons {
		namedByVolume := slices.ContainsFunc(k.Volumes.Down, func(d storage.Down) bool {
			stops, ok := d.Why.(storage.CephStops)
			return ok && stops.Rook == o.Namespace && len(d.Users) > 0
		})
		if below, ok := reason.(ceph.PoolBelowMinSize); ok {
			// Any other pool matters only to its volumes.
			namedByVolume = !slices.ContainsFunc(o.Pools, func(p rook.Pool) bool { return p.ObjectStore && p.Name == below.Pool.Name })
		}
		switch loss := (RookLoss{Kube: k, Namespace: o.Namespace, Reason: reason}); {
		case !reason.Certain() && o.Unread == "":
			a.add(RookUnknown{RookLoss: loss})
		case reason.Certain() && !namedByVolume:
			a.add(RookStops{RookLoss: loss})
		}
	}
}

// addDataLeftBehind adds a cause for each workload with a pod that moves away from its hostPath folder.
func (a *assessment) addDataLeftBehind(k *KubeOutcome) {
	fates := k.Lost
	if a.Mode == Maintenance {
		fates = k.Drained
	}
	leaves := func(r pods.Result) (kube.Workload, bool) {
		if r.Fate != pods.Moves && r.Fate != pods.MayMove || k.Volumes.Of.LeftBehind(r.Pod) == "" {
			return kube.Workload{}, false
		}
		return Owner(r.Pod), true
	}
	for _, group := range groupPods(fates, leaves) {
		a.add(DataLeftBehind{Kube: k, Workload: Owner(group[0].Pod), Path: k.Volumes.Of.LeftBehind(group[0].Pod)})
	}
}

// VolumeLoss is a volume that would be out of reach.
type VolumeLoss struct {
	Kube *KubeOutcome
	storage.Down
}

func (c VolumeLoss) subject() stack.Subject {
	subject := c.Kube.Subject()
	if c.Claim == "" {
		subject = c.Kube.workloadSubject(Owner(c.Users[0]))
	}
	subject.Namespace = c.Namespace
	subject.Claim = c.Claim
	if server, ok := c.Why.(storage.ServerStops); ok {
		subject.Address = server.Address
		subject.Storage = server.Storage
	}
	return subject
}

// VolumeStops is a volume that a pod uses, and that would be out of reach.
type VolumeStops struct {
	harm
	VolumeLoss
}

// Key implements Cause.
func (c VolumeStops) Key() Key { return Key{"loss_volume", c.subject()} }

// IdleVolumeStops is a volume that no pod uses, and that would be out of reach.
type IdleVolumeStops struct {
	note
	VolumeLoss
}

// Key implements Cause.
func (c IdleVolumeStops) Key() Key { return Key{"volume_on_one_host", c.subject()} }

// RookLoss is one reason that the rule for Ceph gives about a Ceph of Rook's.
type RookLoss struct {
	Kube      *KubeOutcome
	Namespace string
	Reason    ceph.Reason
}

func (c RookLoss) subject() stack.Subject {
	subject := c.Kube.Subject()
	subject.Namespace = c.Namespace
	return subject
}

// RookStops says that a Ceph of Rook's cannot spare the nodes.
type RookStops struct {
	harm
	RookLoss
}

// Key implements Cause.
func (c RookStops) Key() Key { return Key{"loss_volume", c.subject()} }

// RookUnknown says that it is not known whether a Ceph of Rook's can spare the nodes.
type RookUnknown struct {
	gap
	blocksPlan
	RookLoss
}

// Key implements Cause.
func (c RookUnknown) Key() Key { return gapKey(LossUnknown, c.subject(), GapReplicas) }

// ObjectMissing says that a part was read, and lacks an object that a volume in use needs.
type ObjectMissing struct {
	gap
	blocksPlan
	Kube *KubeOutcome
	Part string
}

// Key implements Cause.
func (c ObjectMissing) Key() Key {
	what := GapReplicas
	if c.Part == kube.PartVolumes {
		what = string(pods.GapVolumes)
	}
	return gapKey(NotChecked, c.Kube.clusterSubject(), what)
}

// DriverUnknown is the driver of a volume in use, of which it is not known where it keeps the data.
type DriverUnknown struct {
	gap
	Kube   *KubeOutcome
	Driver string
}

// Key implements Cause.
func (c DriverUnknown) Key() Key {
	subject := c.Kube.clusterSubject()
	subject.Driver = c.Driver
	return gapKey(NotChecked, subject, GapVolumeDriver)
}

// DataLeftBehind is a workload with a pod that starts on another node, without the data in its hostPath folder.
type DataLeftBehind struct {
	cost
	Kube     *KubeOutcome
	Workload kube.Workload
	Path     string
}

// Key implements Cause.
func (c DataLeftBehind) Key() Key { return Key{"loss_host_path", c.Kube.workloadSubject(c.Workload)} }

package plan

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// bootJitter is how far the time of a boot can seem to move, since it is worked out from an uptime.
const bootJitter = time.Minute

func (b *builder) daemons() ceph.Daemons { return ceph.DaemonsOf(b.host.Source.Cluster, b.host.Name) }

func (b *builder) cephUnread() bool { return b.proxmox.Ceph.Presence == ceph.Unread }

func (b *builder) noOut() stage {
	daemons := b.daemons()
	set := NoOut{Set: true, Groups: daemons.Groups, Unread: b.cephUnread()}
	if set.Unread {
		set.Groups = []string{b.host.Name}
	}
	if len(set.Groups) == 0 || daemons.NoOut {
		return stage{}
	}
	unset := set
	unset.Set = false
	s := stage{do: []Step{b.onHost(set, commandTimeout)}, undo: undoing(b.onHost(unset, commandTimeout))}
	if set.Unread {
		s.undo = append(s.undo, b.onHost(WaitCeph{}, wholeTimeout))
	}
	return s
}

func (b *builder) askCeph() stage {
	if !b.cephUnread() {
		return stage{}
	}
	return stage{do: []Step{b.onHost(AskCeph{}, commandTimeout), b.onHost(AskCeph{Monitor: true}, commandTimeout)}}
}

func (b *builder) downloadUpdates() stage {
	if !b.Options.Upgrade {
		return stage{}
	}
	return stage{do: []Step{b.onHost(DownloadUpdates{}, upgradeTimeout)}}
}

func (b *builder) upgrade(leaves []int) stage {
	if !b.Options.Upgrade {
		return stage{}
	}
	return stage{do: []Step{b.onHost(Upgrade{Leaves: leaves}, upgradeTimeout)}}
}

func (b *builder) reboot(leaves []int) stage {
	c := b.host.Source.Cluster
	return stage{
		do: []Step{
			b.onHost(NoteBoot{}, commandTimeout),
			b.onHost(Reboot{Leaves: leaves}, bootTimeout),
			b.onHost(WaitBoot{}, bootTimeout),
		},
		undo: undoing(b.onHost(WaitHost{InCluster: !c.Standalone, HasHA: c.HAArmed() && !c.HAAgentStopped(b.host.Host)}, bootTimeout)),
	}
}

func (b *builder) waitWhole() Step {
	wait := WaitWhole{Missing: b.missing, BootedAfter: b.Snapshot.Time, Differences: b.differences()}
	// The host's own clock may differ from the exporter's, so go by its last boot where that is known.
	if booted := b.host.Stats.Started; booted.Known() {
		wait.BootedAfter = time.Unix(int64(booted.Value()), 0).Add(bootJitter)
	}
	if slices.ContainsFunc(b.outcome.Kubernetes, rebuildsReplicas) {
		return b.anywhere(wait, longTimeout)
	}
	return b.anywhere(wait, wholeTimeout)
}

// rebuildsReplicas reports whether Longhorn or Rook may have to copy data once the nodes are back.
func rebuildsReplicas(k *outage.KubeOutcome) bool {
	return k.Volumes != nil && (k.Volumes.RestsOn(kube.PartLonghornReplicas) || k.Volumes.RestsOn(kube.PartRookPools))
}

func (b *builder) differences() Differences {
	d := Differences{InMaintenance: b.host.Maintenance == maybe.Yes, NoOut: b.daemons().NoOut}
	for _, g := range b.proxmox.Residents {
		ownedByHA := g.HARequested != "" && g.HARequested != "ignored"
		if g.State == proxmox.Stopped && g.Expected == maybe.Yes && !ownedByHA {
			d.StartAtBoot = append(d.StartAtBoot, guestOf(b.host, g))
		}
	}
	for _, r := range b.staying() {
		if r.Guest.Running() == maybe.No {
			d.Interrupted = append(d.Interrupted, guestOf(b.host, r.Guest))
		}
	}
	for _, k := range b.outcome.Kubernetes {
		d.PodsMoved = d.PodsMoved || slices.ContainsFunc(k.Evicted(), func(r pods.Result) bool { return !r.Pod.Pinned() })
		if cordoned := workingNodes(k, func(n *placement.Node) bool { return n.Unschedulable }); len(cordoned.Names) > 0 {
			d.Cordoned = append(d.Cordoned, cordoned)
		}
	}
	return d
}

package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// PartState says why a part is not there to rest an answer on.
type PartState uint8

// The states of a part.
const (
	PartRead       PartState = iota
	PartDown                 // see Failure
	PartPending              // its first read has not ended
	PartDenied               // see Failure
	PartOff                  // see Collector
	PartAbsent               // the source does not have it, as a dump without a kind of object
	PartIncomplete           // a line or an object of it could not be parsed
)

// PartUnread is the gap that a part leaves.
type PartUnread struct {
	gap
	Source    stack.Subject
	Part      string
	What      string
	State     PartState
	Failure   *health.Error
	Host      string // the one that does not answer, if the others do
	Collector string // the one that would read it

	blocks bool // see need.blocksPlan
}

func (c PartUnread) stopsPlan() bool { return c.blocks }

// Key implements Cause.
func (c PartUnread) Key() Key {
	switch {
	case c.State == PartDown, c.State == PartPending:
		return gapKey(SourceDown, c.Source, c.What)
	case c.State == PartIncomplete:
		return gapKey(NotChecked, c.Source, GapBadInput)
	case slices.Contains([]string{GapNodes, GapPods, GapGameServers}, c.What):
		return gapKey(LossUnknown, c.Source, c.What)
	}
	return gapKey(NotChecked, c.Source, c.What)
}

// ProxmoxPart returns the state of a part of a Proxmox source, as the gap that it would leave.
func ProxmoxPart(s *stack.Snapshot, source *proxmox.Snapshot, part string) PartUnread {
	c := PartUnread{Source: stack.Subject{PVECluster: source.Name}, Part: part}
	return c.withState(s, source.Parts, source.Skipped, source.Pending)
}

// KubernetesPart is ProxmoxPart for a Kubernetes source.
func KubernetesPart(s *stack.Snapshot, source *kube.Snapshot, part string) PartUnread {
	c := PartUnread{Source: stack.Subject{KubeCluster: source.Name}, Part: part}
	return c.withState(s, source.Parts, source.Skipped, source.Pending)
}

func (c PartUnread) withState(s *stack.Snapshot, parts health.Parts, skipped health.SkippedParts, pending []string) PartUnread {
	listed := slices.IndexFunc(parts, func(p health.Part) bool { return p.Name == c.Part })
	denied := slices.IndexFunc(skipped, func(p health.SkippedPart) bool { return p.Name == c.Part && p.Denied != nil })
	switch {
	case s.Off[c.Part] != "":
		c.State = PartOff
		c.Collector = s.Off[c.Part]
	case denied >= 0:
		c.State = PartDenied
		c.Failure = skipped[denied].Denied
	case slices.Contains(pending, c.Part):
		c.State = PartPending
	case listed < 0:
		c.State = PartAbsent
	case parts[listed].Failure != nil:
		c.State = PartDown
		c.Failure = parts[listed].Failure
	case !parts[listed].Up:
		c.State = PartPending
	case parts[listed].Incomplete:
		c.State = PartIncomplete
	}
	return c
}

// OnHost returns the state of a part that was read for the cluster, as far as one host goes.
func (c PartUnread) OnHost(h *proxmox.Host) PartUnread {
	for _, unreadable := range h.Unreadable {
		if unreadable.Part == c.Part && c.State == PartRead {
			c.State = PartDown
			c.Failure = unreadable.Failure
			c.Host = h.Name
		}
	}
	return c
}

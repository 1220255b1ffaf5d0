package store

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

const (
	maxReasonsPerNode = 32
	maxRecentEvents   = 50
	maxMessageLength  = 1024
)

// newEvent returns nil for an event that is not about a node.
func newEvent(event *corev1.Event, detail bool) *kube.Event {
	if event.InvolvedObject.Kind != "Node" {
		return nil
	}
	// The kubelet puts the node's name in the UID, so only the name can be trusted.
	e := &kube.Event{
		Node: label.Shared(event.InvolvedObject.Name), Reason: label.Text(event.Reason), Severity: label.Text(cmp.Or(event.Type, corev1.EventTypeNormal)),
		Count: max(event.Count, 1), UID: string(event.UID),
		Last: cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time),
	}
	if s := event.Series; s != nil {
		e.Count, e.Last = max(s.Count, 1), cmp.Or(s.LastObservedTime.Time, e.Last)
	}
	if detail {
		e.Message = label.Clip(event.Message, maxMessageLength)
	}
	return e
}

// eventLog counts events by node.
type eventLog struct {
	nodes  map[string]*nodeEvents
	exists func(node string) bool
}

type nodeEvents struct {
	live   map[*kube.Event]bool
	counts []kube.EventCount // replaced, never changed, since snapshots share it
}

// expectedEvents are counted from 0 on every node, so that increase() sees the first.
func expectedEvents() []kube.EventCount {
	return []kube.EventCount{
		{Reason: "EvictionThresholdMet", Severity: corev1.EventTypeWarning},
		{Reason: "NodeNotReady", Severity: corev1.EventTypeNormal},
		{Reason: "Rebooted", Severity: corev1.EventTypeWarning},
		{Reason: "SystemOOM", Severity: corev1.EventTypeWarning},
	}
}

func (l *eventLog) change(before, after *kube.Event, baseline bool) {
	if after != nil {
		n := l.nodes[after.Node]
		if n == nil {
			n = &nodeEvents{live: map[*kube.Event]bool{}, counts: expectedEvents()}
			l.nodes[after.Node] = n
		}
		added := after.Count
		if before != nil && before.UID == after.UID {
			after.Count = max(after.Count, before.Count)
			added = after.Count - before.Count
		}
		if baseline {
			added = 0
		}
		n.live[after] = true
		n.count(kube.EventCount{Reason: after.Reason, Severity: after.Severity, Count: float64(added)})
	}
	if before != nil {
		delete(l.nodes[before.Node].live, before)
		l.prune(before.Node)
	}
}

func (n *nodeEvents) count(c kube.EventCount) {
	compare := func(a, b kube.EventCount) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Severity, b.Severity))
	}
	i, found := slices.BinarySearchFunc(n.counts, c, compare)
	if !found && len(n.counts) >= maxReasonsPerNode {
		c.Reason = label.Other
		if c.Severity != corev1.EventTypeWarning {
			c.Severity = corev1.EventTypeNormal
		}
		i, found = slices.BinarySearchFunc(n.counts, c, compare)
	}
	n.counts = slices.Clone(n.counts)
	if found {
		n.counts[i].Count += c.Count
	} else {
		n.counts = slices.Insert(n.counts, i, c)
	}
}

// nodeChanged ends a node's counters with the node.
func (l *eventLog) nodeChanged(before, after *kube.NodeRecord, _ bool) {
	if before == nil || after != nil && after.UID == before.UID {
		return
	}
	if n := l.nodes[before.Name]; n != nil {
		n.counts = expectedEvents()
		l.prune(before.Name)
	}
}

func (l *eventLog) prune(node string) {
	if len(l.nodes[node].live) == 0 && !l.exists(node) {
		delete(l.nodes, node)
	}
}

func (n *nodeEvents) recent() []*kube.Event {
	events := slices.SortedFunc(maps.Keys(n.live), func(a, b *kube.Event) int {
		return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Message, b.Message))
	})
	return events[:min(len(events), maxRecentEvents)]
}

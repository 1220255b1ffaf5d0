package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

const (
	maxReasonsPerNode = 32
	maxRecentEvents   = 50
	maxMessageLength  = 1024
	maxExpiredPerNode = 16
	// maxRecordingDelay is how long a recorder may take to store a new event.
	maxRecordingDelay = time.Minute
)

// eventRecord is an event, and what tells its new occurrences from its old ones.
// When an event has expired and happens again, its recorder creates it anew,
// with the same name and first time, and with its old count plus one.
type eventRecord struct {
	kube.Event
	key       Key
	recreated bool // it first happened well before the object was created
}

// newEventRecord returns nil for an event that is not about a node.
func newEventRecord(event *corev1.Event, detail bool) *eventRecord {
	if event.InvolvedObject.Kind != "Node" {
		return nil
	}
	// The kubelet puts the node's name in the UID, so only the name can be trusted.
	e := kube.Event{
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
	first := cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	return &eventRecord{Event: e, key: Key{Namespace: event.Namespace, Name: event.Name}, recreated: event.CreationTimestamp.Sub(first) > maxRecordingDelay}
}

// eventLog counts events by node.
type eventLog struct {
	nodes  map[string]*nodeEvents
	exists func(node string) bool
}

type nodeEvents struct {
	live    map[*kube.Event]bool
	expired []*eventRecord    // oldest first
	counts  []kube.EventCount // replaced, never changed, since snapshots share it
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

func (l *eventLog) change(before, after *eventRecord, baseline bool) {
	if after != nil {
		n := l.nodes[after.Node]
		if n == nil {
			n = &nodeEvents{live: map[*kube.Event]bool{}, counts: expectedEvents()}
			l.nodes[after.Node] = n
		}
		previous := cmp.Or(before, n.takeExpired(after.key))
		if previous != nil && previous.UID == after.UID {
			after.Count = max(after.Count, previous.Count)
		}
		added := after.occurrencesSince(previous)
		if baseline {
			added = 0
		}
		n.live[&after.Event] = true
		n.count(kube.EventCount{Reason: after.Reason, Severity: after.Severity, Count: float64(added)})
	}
	if before != nil {
		n := l.nodes[before.Node]
		delete(n.live, &before.Event)
		if after == nil {
			n.addExpired(before)
		}
		l.prune(before.Node)
	}
}

// occurrencesSince takes the last record of the same name, or nil.
func (e *eventRecord) occurrencesSince(previous *eventRecord) int32 {
	switch {
	case previous != nil && (previous.UID == e.UID || previous.Count < e.Count):
		return e.Count - previous.Count
	case e.recreated:
		return 1 // its old count is not known
	}
	return e.Count
}

func (n *nodeEvents) addExpired(e *eventRecord) {
	if len(n.expired) == maxExpiredPerNode {
		n.expired = slices.Delete(n.expired, 0, 1)
	}
	n.expired = append(n.expired, e)
}

func (n *nodeEvents) takeExpired(key Key) *eventRecord {
	i := slices.IndexFunc(n.expired, func(e *eventRecord) bool { return e.key == key })
	if i < 0 {
		return nil
	}
	e := n.expired[i]
	n.expired = slices.Delete(n.expired, i, i+1)
	return e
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

package kube

import "time"

// Event is what is kept of an event about a node.
type Event struct {
	Node, Reason string
	Severity     string // Normal or Warning
	Count        int32
	Last         time.Time
	Message      string // kept only for node detail

	UID string
}

// EventCount is how often something has happened to a node since the first list.
type EventCount struct {
	Reason, Severity string
	Count            float64
}

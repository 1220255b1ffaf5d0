package plan

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// MaxMissing is the most keys that a step accepts as missing. Each is a flag, and Linux limits a command to 128 KiB.
const MaxMissing = 200

// Missing is what keeps the stack from being whole before any round. No step waits for it.
type Missing struct {
	Keys []outage.Key
	// Widened has the checks that found too much to name. Their keys cover whole namespaces, or all that the check finds.
	Widened []outage.Kind
}

// findMissing widens the most frequent kind until the keys are few enough. That only shortens a wait:
// the next round is planned anew, and its gate accepts none of these keys.
func findMissing(model *outage.Model, options check.Options) Missing {
	var m Missing
	for _, f := range check.Missing(model, options) {
		m.Keys = append(m.Keys, f.Key())
	}
	m.Keys = distinct(m.Keys)
	for len(m.Keys) > MaxMissing {
		m.widen(mostFrequentKind(m.Keys))
	}
	return m
}

// widen keeps only the cluster and the namespace of a kind's keys or, if that has been tried, no label at all.
func (m *Missing) widen(kind outage.Kind) {
	again := slices.Contains(m.Widened, kind)
	if !again {
		m.Widened = append(m.Widened, kind)
	}
	for i, key := range m.Keys {
		switch {
		case key.Kind != kind:
		case again:
			m.Keys[i].Subject = stack.Subject{}
		default:
			m.Keys[i].Subject = stack.Subject{PVECluster: key.PVECluster, KubeCluster: key.KubeCluster, Namespace: key.Namespace}
		}
	}
	m.Keys = distinct(m.Keys)
}

func mostFrequentKind(keys []outage.Key) outage.Kind {
	counts := map[outage.Kind]int{}
	var most outage.Kind
	for _, key := range keys {
		counts[key.Kind]++
		if counts[key.Kind] > counts[most] {
			most = key.Kind
		}
	}
	return most
}

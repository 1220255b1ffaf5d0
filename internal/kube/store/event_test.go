package store

import (
	"fmt"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestEventsThatExpireAndReturn(t *testing.T) {
	const anHourOld = `, "firstTimestamp": "2026-01-01T11:00:00Z"`
	type step struct {
		uid         string // empty if the event expires
		occurrences string
		want        float64
	}
	for name, steps := range map[string][]step{
		"once each time": {
			{"a", `"count": 1`, 1}, {"", "", 1}, {"b", `"count": 2`, 2}, {"", "", 2}, {"c", `"count": 3`, 3}, {"", "", 3}, {"d", `"count": 4`, 4},
		},
		"as a series":               {{"a", `"series": {"count": 2}`, 2}, {"", "", 2}, {"b", `"series": {"count": 5}`, 5}},
		"the expiry was missed":     {{"a", `"count": 2`, 2}, {"b", `"count": 3`, 3}},
		"expired before the start":  {{"a", `"count": 40` + anHourOld, 1}, {"a", `"count": 42` + anHourOld, 3}},
		"another of the same name":  {{"a", `"count": 3`, 3}, {"", "", 3}, {"b", `"count": 1`, 4}},
		"restored from a backup":    {{"a", `"count": 3`, 3}, {"", "", 3}, {"a", `"count": 2`, 3}, {"a", `"count": 4`, 4}},
		"several between two lists": {{"a", `"count": 5, "firstTimestamp": "2026-01-01T11:59:59Z"`, 5}},
	} {
		s, sinks := listedStore(kube.PartNodes, kube.PartEvents)
		put := func(part, text string) {
			if _, err := sinks[part].Put(Object{Raw: []byte(text)}); err != nil {
				t.Fatal(err)
			}
		}
		put(kube.PartNodes, `{"metadata": {"name": "n"}}`)
		for i, step := range steps {
			if step.uid == "" {
				sinks[kube.PartEvents].Remove(Key{Name: "e"})
			} else {
				put(kube.PartEvents, fmt.Sprintf(`{"metadata": {"name": "e", "uid": %q, "creationTimestamp": "2026-01-01T12:00:00Z"},
					"involvedObject": {"kind": "Node", "name": "n"}, "reason": "NodeNotReady", %s}`, step.uid, step.occurrences))
			}
			if got := s.Snapshot(always).Nodes[0].EventCounts[1]; got.Reason != "NodeNotReady" || got.Count != step.want {
				t.Errorf("%s, step %d: got %+v, want %v", name, i, got, step.want)
			}
		}
	}
}

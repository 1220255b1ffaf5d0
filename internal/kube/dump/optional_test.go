package dump

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// The events feed plays the optional one.
func TestOptionalKinds(t *testing.T) {
	const node, event = `{"kind": "Node", "metadata": {"name": "n"}}`, `{"kind": "Event", "metadata": {"name": "e"}}`
	options := fuzzOptions()
	options.Parts = []string{kube.PartNodes, kube.PartEvents}
	files := fstest.MapFS{"a.json": {Data: []byte(node)}}
	source := New([]Path{{FS: files, Name: "."}}, options)
	source.feeds[1].Optional = true
	source.store.Tracker = health.NewTracker(options.Logger, options.Now, []health.Spec{{Name: kube.PartNodes}, {Name: kube.PartEvents, Optional: true}})

	for i, step := range []struct{ text, want string }{
		{"", "unsupported"}, // an empty file takes down only what the dump was known to have
		{`{"kind": "List", "items": []}`, "unsupported"},
		{`{"kind": "EventList", "items": []}`, "up"},
		{event, "up"},
		{`{"items": [` + event, "down"},
		{"", "down"},
		{node, "unsupported"},
	} {
		files["b.json"] = &fstest.MapFile{Data: []byte(step.text + strings.Repeat(" ", 100*i))}
		s, got := source.Snapshot(t.Context()), "up"
		switch {
		case s.Skipped.Has(kube.PartEvents):
			got = s.Skipped[0].Reason()
		case s.Parts.Down(kube.PartEvents):
			got = "down"
		}
		if got != step.want || s.Known.Events != (got == "up") {
			t.Errorf("step %d: got %s, known %t, want %s", i, got, s.Known.Events, step.want)
		}
	}
}

func TestPartsAreIncompleteUntilTheDumpIsMended(t *testing.T) {
	const node, pod = `{"kind": "Node", "metadata": {"name": "n"}}`, `{"kind": "Pod", "metadata": {"name": "p"}}`
	options := fuzzOptions()
	options.Parts = []string{kube.PartNodes, kube.PartPods}
	files := fstest.MapFS{}
	source := New([]Path{{FS: files, Name: "."}}, options)

	for i, step := range []struct{ extra, want string }{
		{`{"kind": "Pod", "metadata": {"name": "q"}, "spec": 1}`, "pods"},
		{"", ""},
		{`{"metadata": {"name": "of no kind"}}`, "nodes pods"},
		{"", ""},
	} {
		files["a.json"] = &fstest.MapFile{Data: []byte(node + pod + step.extra)}
		var incomplete []string
		for _, part := range source.Snapshot(t.Context()).Parts {
			if part.Incomplete {
				incomplete = append(incomplete, part.Name)
			}
		}
		if got := strings.Join(incomplete, " "); got != step.want {
			t.Errorf("step %d: got %q, want %q", i, got, step.want)
		}
	}
}

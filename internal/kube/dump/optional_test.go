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

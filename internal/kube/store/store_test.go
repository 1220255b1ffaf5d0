package store

import (
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func newTestStore(options Options) *Store {
	options.Logger, options.Now = slog.New(slog.DiscardHandler), time.Now
	s := New(options)
	for _, f := range s.Feeds() {
		f.Sink.Begin()
		f.Sink.Commit()
		s.Tracker.Record(f.Part, nil)
	}
	return s
}

func snapshotOf(s *Store) *kube.Snapshot { return s.Snapshot(func(health.Part) bool { return true }) }

func TestPartIsIncompleteWhileItLacksAnObject(t *testing.T) {
	s := newTestStore(Options{Parts: []string{kube.PartPods}})
	sink := s.Feeds()[0].Sink
	put := func(name, spec string) func() {
		return func() {
			_, _ = sink.Put(Object{Raw: []byte(`{"metadata": {"name": "` + name + `"}, "spec": ` + spec + `}`)})
		}
	}
	for _, step := range []struct {
		name string
		do   func()
		want bool
	}{
		{"a good pod", put("a", "{}"), false},
		{"it turns bad", put("a", "1"), true},
		{"another is good", put("b", "{}"), true},
		{"it is mended", put("a", "{}"), false},
		{"it turns bad again", put("a", "1"), true},
		{"it is deleted", func() { sink.Remove(Key{Name: "a"}) }, false},
		{"a list begins", sink.Begin, false},
		{"the list has a bad pod", put("c", "1"), false},
		{"the list ends", sink.Commit, true},
		{"another list begins", sink.Begin, true},
		{"it ends without that pod", sink.Commit, false},
	} {
		step.do()
		if got := snapshotOf(s).Parts[0].Incomplete; got != step.want {
			t.Errorf("%s: incomplete is %t", step.name, got)
		}
	}
}

func TestNodeDetailKeepsLabelsAndHarmlessAnnotations(t *testing.T) {
	node := `{"metadata": {"name": "n", "labels": {"rack": "1"}, "annotations": {
		"node.alpha.kubernetes.io/ttl": "0", "long": "` + strings.Repeat("x", 2000) + `",
		"kubectl.kubernetes.io/last-applied-configuration": "{}",
		"k3s.io/node-args": "[]", "rke2.io/node-env": "{}", "example.org/Join-Token": "x"}}}`
	for detail, want := range map[bool]map[string]string{true: {"rack": "1", "node.alpha.kubernetes.io/ttl": "0"}, false: {}} {
		s := newTestStore(Options{Parts: []string{kube.PartNodes}, Detail: detail})
		if _, err := s.Feeds()[0].Sink.Put(Object{Raw: []byte(node)}); err != nil {
			t.Fatal(err)
		}
		n := snapshotOf(s).Nodes[0]
		got := maps.Collect(n.DetailLabels.All)
		maps.Insert(got, n.Annotations.All)
		if !maps.Equal(got, want) {
			t.Errorf("detail %t: got %v", detail, got)
		}
	}
}

package store

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func changingParts() []string {
	return []string{kube.PartNodes, kube.PartPods, kube.PartBudgets, kube.PartLonghornReplicas}
}

// objectForms gives, for each part, the JSON of an object and the choices for each of its blanks. The first blank is its name.
func objectForms() map[string][][]string {
	return map[string][][]string{
		kube.PartNodes: {
			{`{"metadata": {"name": %q, "labels": {"rack": %q}}, "spec": {"unschedulable": %s},
				"status": {"allocatable": {"cpu": %q}, "conditions": [{"type": "Ready", "status": %q, "lastHeartbeatTime": %q}]}}`},
			{"1", "2"},
			{"true", "false"},
			{"1", "2", "plenty"},
			{"True", "False"},
			{"2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"},
		},
		kube.PartPods: {
			{`{"metadata": {"name": %q, "labels": {"app": %q}, "annotations": {"note": %q}, "deletionTimestamp": %s},
				"spec": {"nodeName": %q, "priority": %s, "containers": [{"resources": {"requests": {"cpu": %q}}}],
					"volumes": [{"persistentVolumeClaim": {"claimName": %q}}]},
				"status": {"phase": %q, "conditions": [{"type": "Ready", "status": %q}]}}`},
			{"x", "y"},
			{"x", "y"},
			{"null", `"2026-01-01T00:00:00Z"`, `"2026-01-02T00:00:00Z"`},
			{"a", "b", ""},
			{"0", "1"},
			{"1", "2", "3", "plenty"},
			{"x", "y"},
			{"Running", "Running", "Pending", "Failed"},
			{"True", "False"},
		},
		kube.PartBudgets: {
			{`{"metadata": {"name": %q, "uid": %q}, "spec": {"selector": {"matchLabels": {"app": %q}}}, "status": {"disruptionsAllowed": %s}}`},
			{"1", "2"},
			{"x", "y"},
			{"0", "1"},
		},
		kube.PartLonghornReplicas: {
			{`{"metadata": {"name": %q}, "spec": {"nodeID": %q, "failedAt": %q}, "status": {"port": %s}}`},
			{"a", "b"},
			{"", "today"},
			{"1", "2"},
		},
	}
}

// contentOf returns the records of a snapshot, without what depends on the order of their arrival.
func contentOf(s *kube.Snapshot) []any {
	content := []any{s.Scheduling, s.Operators}
	addPods := func(a kube.Allocation) {
		for _, p := range slices.SortedFunc(slices.Values(a.Pods), func(a, b *kube.Pod) int { return a.Key().Compare(b.Key()) }) {
			pod := *p
			pod.Slot = 0
			content = append(content, pod)
		}
		content = append(content, a.Requests, a.Movable)
	}
	addPods(*s.Unscheduled)
	for _, n := range s.Nodes {
		content = append(content, n.NodeRecord)
		addPods(*n.Allocation)
	}
	for _, p := range s.Parts {
		content = append(content, p.Incomplete)
	}
	return content
}

func TestRandomChangesGiveWhatAFreshStoreHas(t *testing.T) {
	random, forms := rand.New(rand.NewPCG(1, 2)), objectForms()
	objects := map[string]map[string][]any{} // the blanks, by part and name
	for part := range forms {
		objects[part] = map[string][]any{}
	}
	put := func(sink Sink, part, name string) {
		_, _ = sink.Put(Object{Raw: fmt.Appendf(nil, forms[part][0][0], objects[part][name]...)}) // some are bad on purpose
	}
	list := func(sink Sink, part string) {
		sink.Begin()
		for name := range objects[part] {
			put(sink, part, name)
		}
		sink.Commit()
	}
	s, sinks := listedStore(changingParts()...)
	for step := range 600 {
		part, name := changingParts()[random.IntN(len(forms))], []string{"a", "b", "c"}[random.IntN(3)]
		earlier := snapshotOf(s)
		earlierContent := contentOf(earlier)
		blanks, choices := objects[part][name], forms[part]
		if blanks == nil {
			blanks = []any{name}
			for _, choice := range choices[1:] {
				blanks = append(blanks, choice[0])
			}
		}
		blank := 1 + random.IntN(len(blanks)-1)
		blanks[blank] = choices[blank][random.IntN(len(choices[blank]))]
		objects[part][name] = blanks
		switch random.IntN(10) {
		case 0:
			delete(objects[part], name)
			sinks[part].Remove(Key{Name: name})
		case 1:
			list(sinks[part], part)
		default:
			put(sinks[part], part, name)
		}

		if !reflect.DeepEqual(contentOf(earlier), earlierContent) {
			t.Fatalf("step %d has changed an earlier snapshot", step)
		}
		fresh, freshSinks := listedStore(changingParts()...)
		for part, sink := range freshSinks {
			list(sink, part)
		}
		if got, want := contentOf(snapshotOf(s)), contentOf(snapshotOf(fresh)); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d, %s %s:\n got %+v\nwant %+v", step, part, name, got, want)
		}
	}
}

func TestChangeToAFieldThatIsNotKeptLeavesTheRecords(t *testing.T) {
	s, sinks := listedStore(changingParts()...)
	putAll := func(note string) *kube.Snapshot {
		for _, sink := range sinks {
			for _, name := range []string{"a", "b"} {
				object := fmt.Appendf(nil, `{"metadata": {"name": %q, "annotations": {"note": %q}}, "spec": {"nodeName": "a"}}`, name, note)
				if _, err := sink.Put(Object{Raw: object}); err != nil {
					t.Fatal(err)
				}
			}
		}
		return snapshotOf(s)
	}
	before, watched := putAll("1"), putAll("2")
	for _, sink := range sinks {
		sink.Begin()
	}
	putAll("3")
	for _, sink := range sinks {
		sink.Commit()
	}
	for how, after := range map[string]*kube.Snapshot{"watch": watched, "list": snapshotOf(s)} {
		a, b, key := before.Nodes[0], after.Nodes[0], Key{Name: "a"}
		if a.NodeRecord != b.NodeRecord || a.Allocation != b.Allocation || before.Scheduling.Budgets[key] != after.Scheduling.Budgets[key] {
			t.Errorf("a %s has replaced a record", how)
		}
	}
}

package store

import "testing"

func TestBudgetStatus(t *testing.T) {
	for _, tc := range []struct {
		status        string
		stale, failed bool
	}{
		{`{"observedGeneration": 2, "conditions": [{"type": "DisruptionAllowed", "reason": "InsufficientPods"}]}`, false, false},
		{`{"observedGeneration": 1}`, true, false},
		{`{"conditions": [{"type": "DisruptionAllowed", "reason": "SyncFailed"}]}`, true, true},
	} {
		_, b, err := reduceBudget(Object{Raw: []byte(`{"metadata": {"generation": 2}, "status": ` + tc.status + `}`)})
		if err != nil || b.Stale != tc.stale || b.Failed != tc.failed {
			t.Errorf("%s: got %+v, %v", tc.status, b, err)
		}
	}
}

func TestVolumeAttachesToOneNode(t *testing.T) {
	for spec, want := range map[string]bool{
		`{"csi": {"driver": "d"}, "accessModes": ["ReadWriteOnce"]}`:                  true,
		`{"csi": {"driver": "d"}, "accessModes": ["ReadWriteOnce", "ReadWriteMany"]}`: false,
		`{"csi": {"driver": "d"}, "accessModes": ["ReadOnlyMany"]}`:                   false,
		`{"nfs": {"path": "/"}, "accessModes": ["ReadWriteOnce"]}`:                    false,
	} {
		_, v, err := reduceVolume(Object{Raw: []byte(`{"spec": ` + spec + `}`)})
		if err != nil || v.OneNode != want {
			t.Errorf("%s: got %+v, %v", spec, v, err)
		}
	}
}

package kube_test

import (
	"reflect"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// A kind that is added to a snapshot, and not to the comparison, would let a stale answer live on.
func TestEveryKindOfObjectIsCompared(t *testing.T) {
	for _, group := range []string{"Scheduling", "Operators"} {
		for field := range reflect.ValueOf(kube.Snapshot{}).FieldByName(group).Type().Fields() {
			with := func(objects int) *kube.Snapshot {
				records := reflect.MakeMap(field.Type)
				for range objects {
					records.SetMapIndex(reflect.ValueOf(kube.Key{Name: "one"}), reflect.New(field.Type.Elem().Elem()))
				}
				s := &kube.Snapshot{}
				reflect.ValueOf(s).Elem().FieldByName(group).FieldByName(field.Name).Set(records)
				return s
			}
			unknown, none, one := &kube.Snapshot{}, with(0), with(1)
			if unknown.HasSameRecords(none) || none.HasSameRecords(one) || one.HasSameRecords(with(1)) {
				t.Errorf("a change to %s.%s is not seen", group, field.Name)
			}
			if !one.HasSameRecords(one.Records()) {
				t.Errorf("Records leaves out %s.%s", group, field.Name)
			}
		}
	}
}

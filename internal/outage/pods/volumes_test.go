package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestVolumes(t *testing.T) {
	using := func(name, on string, claims ...string) replicas {
		return replicas{name: name, on: on, volumes: &kube.Volumes{Claims: claims}}
	}
	db := []replicas{using("db", "a", "data")}
	on := func(labels ...string) map[string]kube.Volume {
		return map[string]kube.Volume{"data": {NodeAffinity: nodesWith(labels...)}}
	}
	inZone := func(key string) map[string]kube.Volume {
		return map[string]kube.Volume{"data": {Zones: selecting(key + "=1").Requirements}}
	}
	onePod := func(s *kube.Snapshot) {
		s.Scheduling.Claims[kube.Key{Namespace: "default", Name: "data"}].OnePod = true
	}
	attached := map[string]kube.Volume{"data": {Driver: "csi"}, "logs": {Driver: "csi"}, "files": {Driver: "nfs"}}
	oneNode := map[string]kube.Volume{"data": {Driver: "csi", OneNode: true}}
	limit := func(n int) func(*kube.Snapshot) {
		return func(s *kube.Snapshot) {
			s.Scheduling.CSINodes[kube.Key{Name: "b"}] = &kube.CSINode{Limits: map[string]int{"csi": n}}
		}
	}
	const (
		zones   = "a zone=1, b zone=1, c zone=2"
		labeled = "a " + kube.ZoneLabel + "=1, b " + kube.ZoneLabel + "=2"
		pinned  = "pending/volume pinned"
	)
	runScenarios(t, []scenario{
		{name: "shared", nodes: zones, pods: db, volumes: on(), both: "moves"},
		{name: "local", nodes: zones, pods: db, volumes: on(hostKey + "=a"), both: pinned},
		{name: "another node of its zone", nodes: zones, pods: db, volumes: on("zone=1"), both: "moves"},
		{name: "its whole zone", nodes: zones, going: "a b", pods: db, volumes: on("zone=1"), both: pinned},
		{name: "replicated to another zone", nodes: zones, going: "a b", pods: db, volumes: on("zone=1", "zone=2"), both: "moves"},
		{name: "the other node of its zone is closed", nodes: "a zone=1, b zone=1 cordoned, c", pods: db, volumes: on("zone=1"), both: "pending/volume"},
		{
			name: "two volumes with one node in common", nodes: zones, pods: []replicas{using("db", "a", "data", "logs")}, both: pinned,
			volumes: map[string]kube.Volume{"data": {NodeAffinity: nodesWith("zone=1")}, "logs": {NodeAffinity: nodesWith(hostKey + "=a,c")}},
		},
		{name: "a zone label", nodes: labeled, pods: db, volumes: inZone(kube.ZoneLabel), both: pinned},
		{name: "an old zone label", nodes: labeled, going: "b", pods: []replicas{using("db", "b", "data")}, volumes: inZone(kube.BetaZoneLabel), both: "moves"},
		{name: "a node with no zone label", nodes: labeled + ", c", pods: db, volumes: inZone(kube.ZoneLabel), both: "moves"},
		{name: "ReadWriteOncePod", nodes: zones, pods: db, volumes: on(), change: onePod, loss: "pending/volume", drain: "moves"},
		{name: "ReadWriteOncePod, and a pod that waits for it", nodes: zones, pods: []replicas{using("db", "a -", "data")}, volumes: on(), change: onePod, loss: "pending/volume", drain: "may_move"},
		{name: "ReadWriteOnce, and the scheduler may part its pods", nodes: zones, pods: append(db, using("log", "a", "data")), volumes: oneNode, both: "may_move, may_move"},
		{name: "it cannot, with one node left", nodes: "a, b", pods: append(db, using("log", "a", "data")), volumes: oneNode, both: "moves, moves"},
		{name: "they are apart already", nodes: zones, pods: []replicas{using("db", "a a b", "data")}, volumes: oneNode, both: "moves, moves"},
		{name: "ReadWriteMany", nodes: zones, pods: []replicas{using("db", "a a", "data")}, volumes: attached, both: "moves, moves"},
		{name: "at the attach limit", nodes: "a, b", pods: append(db, using("log", "b", "logs")), volumes: attached, change: limit(1), both: "pending/volume"},
		{name: "below it", nodes: "a, b", pods: append(db, using("log", "b b", "logs")), volumes: attached, change: limit(2), both: "moves"},
		{name: "another driver", nodes: "a, b", pods: append(db, using("log", "b", "files")), volumes: attached, change: limit(1), both: "moves"},
		{name: "its volume is attached there", nodes: "a, b", pods: []replicas{using("db", "a b", "data")}, volumes: attached, change: limit(1), both: "may_move?room"},
		{name: "limits are not read", nodes: "a, b", pods: db, volumes: attached, change: func(s *kube.Snapshot) { s.Scheduling.CSINodes = nil }, both: "unknown?volumes"},
		{name: "its claim is not read", nodes: zones, pods: db, both: "unknown?volumes"},
		{name: "which hides no other obstacle", nodes: "a, b cordoned", pods: db, both: "pending/taint"},
		{
			name: "an ephemeral volume is made anew", nodes: zones, volumes: on(hostKey + "=a"), both: "unknown?volumes",
			pods: []replicas{{name: "db", on: "a", volumes: &kube.Volumes{Claims: []string{"data"}, Unmodelled: true}}},
		},
	})
}

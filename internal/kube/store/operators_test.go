package store

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

const (
	longhornVolume = `{"metadata": {"name": "%[1]s", "namespace": "longhorn-system", "labels": {"longhornvolume": "%[1]s"}},
		"spec": {"numberOfReplicas": 3, "size": "21474836480", "dataEngine": "v1", "nodeID": "worker-%[2]d"},
		"status": {"state": "attached", "robustness": "healthy", "currentNodeID": "worker-%[2]d",
			"kubernetesStatus": {"namespace": "apps", "pvcName": "data-of-some-workload-%[3]d", "pvName": "%[1]s"}}}`
	longhornReplica = `{"metadata": {"name": "%[1]s-r-%08[3]x", "namespace": "longhorn-system"},
		"spec": {"volumeName": "%[1]s", "nodeID": "worker-%[2]d", "active": true, "desireState": "running",
			"healthyAt": "2026-12-01T10:00:00Z", "failedAt": "", "diskPath": "/var/lib/longhorn"},
		"status": {"currentState": "running"}}`
)

func liveMiB() float64 {
	for range 3 { // interned strings take more than one cycle to go
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkLonghorn reads 5,000 volumes with three replicas each, and fails if the store and a snapshot keep more than 15 MiB.
func BenchmarkLonghorn(b *testing.B) {
	for b.Loop() {
		before := liveMiB()
		s := newTestStore(Options{Parts: []string{kube.PartLonghornVolumes, kube.PartLonghornReplicas}})
		put := func(feed int, text string) {
			if _, err := s.Feeds()[feed].Sink.Put(Object{Raw: []byte(text)}); err != nil {
				b.Fatal(err)
			}
		}
		for i := range 5000 {
			name := fmt.Sprintf("pvc-%08x-088b-4825-9184-a82e71869686", i)
			put(0, fmt.Sprintf(longhornVolume, name, i%100, i))
			for r := range 3 {
				put(1, fmt.Sprintf(longhornReplica, name, (i+r)%100, r))
			}
		}
		snapshot := snapshotOf(s)
		kept := liveMiB() - before
		if replicas := len(snapshot.Operators.LonghornReplicas); replicas != 15000 || kept > 15 {
			b.Errorf("%d replicas take %.1f MiB", replicas, kept)
		}
		b.ReportMetric(kept, "MiB-kept")
		runtime.KeepAlive(s)
	}
}

func TestWhatServesAVolume(t *testing.T) {
	csi := func(driver, more string) string { return `"csi": {"driver": "` + driver + `", ` + more + `}` }
	servers := func(addresses ...string) kube.Backing { return kube.Backing{Kind: kube.Server, Servers: addresses} }
	for source, want := range map[string]kube.Backing{
		`"local": {"path": "/mnt/a"}`:    {Kind: kube.NodeDisk},
		`"hostPath": {"path": "/mnt/a"}`: {Kind: kube.HostPath, Name: "/mnt/a"},
		`"nfs": {"server": "nas.lan"}`:   servers("nas.lan"),
		`"fc": {"lun": 1}`:               {Name: "in-tree"},

		`"iscsi": {"targetPortal": "192.0.2.5:3260", "portals": ["192.0.2.6"]}`: servers("192.0.2.5:3260", "192.0.2.6"),

		csi("nfs.csi.k8s.io", `"volumeAttributes": {"server": "192.0.2.50"}`):         servers("192.0.2.50"),
		csi("smb.csi.k8s.io", `"volumeAttributes": {"source": "//nas/share"}`):        servers("nas"),
		csi("org.democratic-csi.iscsi", `"volumeAttributes": {"portal": "nas:3260"}`): servers("nas:3260"),
		csi("driver.longhorn.io", `"volumeHandle": "pvc-1"`):                          {Kind: kube.LonghornReplicas, Name: "pvc-1"},
		csi("csi.proxmox.sinextra.dev", `"volumeHandle": "lab//nas/9999/vm-1.raw"`):   {Kind: kube.ProxmoxStorage, Name: "nas"},
		csi("topolvm.io", `"volumeHandle": "x"`):                                      {Kind: kube.NodeDisk},
		csi("linstor.csi.linbit.com", `"volumeHandle": "x"`):                          {Name: "linstor.csi.linbit.com"},
	} {
		_, volume, err := reduceVolume(Object{Raw: []byte(`{"spec": {` + source + `}}`)})
		if got := volume.Backing; err != nil || got.Kind != want.Kind || got.Name != want.Name || !slices.Equal(got.Servers, want.Servers) {
			t.Errorf("%s: got %+v, %v", source, got, err)
		}
	}
}

func TestInlineVolumesThatHoldData(t *testing.T) {
	for source, want := range map[string]bool{
		`"nfs": {"server": "nas"}`: true,
		`"csi": {"driver": "smb.csi.k8s.io", "volumeAttributes": {"source": "//nas/share"}}`: true,
		`"csi": {"driver": "secrets-store.csi.k8s.io"}`:                                      false,
		`"hostPath": {"path": "/srv/photos"}`:                                                true,
		`"hostPath": {"path": "/etc/localtime"}`:                                             false,
		`"hostPath": {"path": "/"}`:                                                          false,
		`"hostPath": {"path": "/srv/a.sock", "type": "Socket"}`:                              false,
	} {
		pod := reducePod(t, `{"metadata": {"ownerReferences": [{"kind": "ReplicaSet"}]}, "spec": {"volumes": [{`+source+`}]}}`)
		if got := pod.Volumes != nil && len(pod.Volumes.Inline) == 1; got != want {
			t.Errorf("%s: got %+v", source, pod.Volumes)
		}
	}
}

// A user's own budget for an operator's pods is not lifted.
func TestBudgetsThatAnOperatorManages(t *testing.T) {
	for _, test := range []struct {
		name, labels string
		want         kube.Operator
	}{
		{"instance-manager-60c5", `"longhorn.io/component": "instance-manager"`, kube.Longhorn},
		{"mine", `"longhorn.io/component": "instance-manager"`, ""},
		{"rook-ceph-osd", `"app": "rook-ceph-osd"`, kube.Rook},
		{"rook-ceph-osd-zone-a", `"topology-location-zone": "a"`, kube.Rook},
		{"rook-ceph-mon-pdb", `"app": "rook-ceph-mon"`, ""},
		{"pg-primary", `"cnpg.io/cluster": "pg", "role": "primary"`, kube.CloudNativePG},
		{"pg", `"cnpg.io/cluster": "pg", "cnpg.io/instanceRole": "replica"`, kube.CloudNativePG},
		{"pg", `"cnpg.io/cluster": "pg"`, ""},
	} {
		text := `{"metadata": {"name": "` + test.name + `"}, "spec": {"selector": {"matchLabels": {` + test.labels + `}}}}`
		if _, budget, err := reduceBudget(Object{Raw: []byte(text)}); err != nil || budget.Operator != test.want {
			t.Errorf("%s: got %q, %v", text, budget.Operator, err)
		}
	}
}

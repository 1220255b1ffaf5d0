package store

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/cnpg"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
	"github.com/pvestack/pvestack_exporter/internal/operator/rook"
)

// operators holds the objects of the storage operators.
type operators struct {
	longhornVolumes  plainTable[kube.LonghornVolume]
	longhornReplicas plainTable[kube.LonghornReplica]
	longhornSettings plainTable[string]

	rookClusters                                 plainTable[kube.RookCluster]
	rookPools, rookFilesystems, rookObjectStores plainTable[kube.RookPools]
}

type objectMeta = metav1.ObjectMeta

func (o *operators) setUp(mu *sync.Mutex) {
	o.longhornVolumes.setUp(mu, reduceWith(func(v *longhorn.VolumeObject, _ *objectMeta) *kube.LonghornVolume { return v.Record() }))
	o.longhornReplicas.setUp(mu, reduceWith(func(r *longhorn.ReplicaObject, m *objectMeta) *kube.LonghornReplica {
		return r.Record(m.DeletionTimestamp != nil)
	}))
	o.longhornSettings.setUp(mu, reduceWith(func(s *longhorn.SettingObject, m *objectMeta) *string { return s.Record(m.Name) }))
	o.rookClusters.setUp(mu, reduceWith(func(c *rook.ClusterObject, _ *objectMeta) *kube.RookCluster { return c.Record() }))
	o.rookPools.setUp(mu, reduceWith(func(p *rook.PoolObject, m *objectMeta) *kube.RookPools { return p.Record(m.Name) }))
	o.rookFilesystems.setUp(mu, reduceWith(func(f *rook.FilesystemObject, m *objectMeta) *kube.RookPools { return f.Record(m.Name) }))
	o.rookObjectStores.setUp(mu, reduceWith(func(s *rook.ObjectStoreObject, m *objectMeta) *kube.RookPools { return s.Record(m.Name) }))
}

func (o *operators) feeds() []Feed {
	addOn := func(part, apiVersion, kind, resource string, sink Sink) Feed {
		return Feed{Part: part, APIVersion: apiVersion, Kind: kind, Resource: resource, AddOn: true, Optional: true, Sink: sink}
	}
	return []Feed{
		addOn(kube.PartLonghornVolumes, longhorn.APIVersion, "Volume", "volumes", &o.longhornVolumes),
		addOn(kube.PartLonghornReplicas, longhorn.APIVersion, "Replica", "replicas", &o.longhornReplicas),
		addOn(kube.PartLonghornSettings, longhorn.APIVersion, "Setting", "settings", &o.longhornSettings),
		addOn(kube.PartRookClusters, rook.APIVersion, "CephCluster", "cephclusters", &o.rookClusters),
		addOn(kube.PartRookPools, rook.APIVersion, "CephBlockPool", "cephblockpools", &o.rookPools),
		addOn(kube.PartRookFilesystems, rook.APIVersion, "CephFilesystem", "cephfilesystems", &o.rookFilesystems),
		addOn(kube.PartRookObjectStores, rook.APIVersion, "CephObjectStore", "cephobjectstores", &o.rookObjectStores),
	}
}

func (o *operators) snapshot(fresh func(part string) bool) kube.Operators {
	return kube.Operators{
		LonghornVolumes:  o.longhornVolumes.snapshot(fresh(kube.PartLonghornVolumes)),
		LonghornReplicas: o.longhornReplicas.snapshot(fresh(kube.PartLonghornReplicas)),
		LonghornSettings: o.longhornSettings.snapshot(fresh(kube.PartLonghornSettings)),
		RookClusters:     o.rookClusters.snapshot(fresh(kube.PartRookClusters)),
		RookPools:        o.rookPools.snapshot(fresh(kube.PartRookPools)),
		RookFilesystems:  o.rookFilesystems.snapshot(fresh(kube.PartRookFilesystems)),
		RookObjectStores: o.rookObjectStores.snapshot(fresh(kube.PartRookObjectStores)),
	}
}

// reduceWith returns the reducer of a custom resource whose fields, apart from its metadata, are those of O.
func reduceWith[O, R any](record func(*O, *objectMeta) *R) func(Object) (*objectMeta, *R, error) {
	var metadata transcoder[metav1.PartialObjectMetadata]
	return func(o Object) (*objectMeta, *R, error) {
		var fields O
		if err := o.decodeJSON(&fields); err != nil {
			return nil, nil, err
		}
		meta := metadata.transcode(o).Meta()
		return meta, record(&fields, meta), nil
	}
}

// operatorOf returns the operator that manages a budget, or "".
func operatorOf(b *kube.Budget) kube.Operator {
	switch {
	case longhorn.Manages(b):
		return kube.Longhorn
	case rook.Manages(b):
		return kube.Rook
	case cnpg.Manages(b):
		return kube.CloudNativePG
	}
	return ""
}

// isNodeDaemon reports whether an operator runs the pod as a part of its node. Like a DaemonSet's pod, it is no workload.
func isNodeDaemon(labels map[string]string) bool {
	return longhorn.IsNodeDaemon(labels) || rook.IsNodeDaemon(labels)
}

package store

import (
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// scheduling holds the kinds that only a simulation needs.
type scheduling struct {
	budgets    plainTable[kube.Budget]
	claims     plainTable[kube.Claim]
	volumes    plainTable[kube.Volume]
	csiNodes   plainTable[kube.CSINode]
	namespaces plainTable[kube.Labels]
	services   plainTable[kube.Service]
}

func (s *scheduling) setUp(mu *sync.Mutex) {
	s.budgets.setUp(mu, reduceBudget)
	s.claims.setUp(mu, reduceClaim)
	s.volumes.setUp(mu, reduceVolume)
	s.csiNodes.setUp(mu, reduceCSINode)
	s.namespaces.setUp(mu, reduceNamespace)
	s.services.setUp(mu, reduceService)
}

func (s *scheduling) snapshot(fresh func(part string) bool) kube.Scheduling {
	return kube.Scheduling{
		Budgets:    s.budgets.snapshot(fresh(kube.PartBudgets)),
		Claims:     s.claims.snapshot(fresh(kube.PartClaims)),
		Volumes:    s.volumes.snapshot(fresh(kube.PartVolumes)),
		CSINodes:   s.csiNodes.snapshot(fresh(kube.PartCSINodes)),
		Namespaces: s.namespaces.snapshot(fresh(kube.PartNamespaces)),
		Services:   s.services.snapshot(fresh(kube.PartServices)),
	}
}

// plainTable is a table that snapshots take whole. They share one copy until it changes.
type plainTable[R any] struct {
	table[R]
	shared map[Key]*R
}

func (t *plainTable[R]) setUp(mu *sync.Mutex, reduce func(Object) (*metav1.ObjectMeta, *R, error)) {
	t.table = table[R]{mu: mu, reduce: reduce, changed: func(_, _ *R, _ bool) { t.shared = nil }, same: equalRecords[R]}
}

func (t *plainTable[R]) snapshot(fresh bool) map[Key]*R {
	if !fresh || t.records == nil {
		return nil
	}
	if t.shared == nil {
		t.shared = maps.Collect(t.records.all)
	}
	return t.shared
}

func reduceBudget(o Object) (*metav1.ObjectMeta, *kube.Budget, error) {
	var b policyv1.PodDisruptionBudget
	err := o.Decode(&b)
	s, policy := &b.Status, b.Spec.UnhealthyPodEvictionPolicy
	budget := &kube.Budget{
		Key: Key{Namespace: b.Namespace, Name: b.Name}, Selector: newSelector(b.Spec.Selector),
		EvictsUnhealthy: policy != nil && *policy == policyv1.AlwaysAllow,
		// A manifest in a dump has no status at all.
		Stale:   s.ObservedGeneration < b.Generation || s.ObservedGeneration == 0 && s.ExpectedPods == 0,
		Failed:  slices.ContainsFunc(s.Conditions, func(c metav1.Condition) bool { return c.Reason == policyv1.SyncFailedReason }),
		Healthy: int(s.CurrentHealthy), DesiredHealthy: int(s.DesiredHealthy), Allowed: int(s.DisruptionsAllowed),
	}
	budget.Operator = operatorOf(budget)
	return &b.ObjectMeta, budget, err
}

func reduceClaim(o Object) (*metav1.ObjectMeta, *kube.Claim, error) {
	var c corev1.PersistentVolumeClaim
	err := o.Decode(&c)
	claim := &kube.Claim{OnePod: slices.Contains(c.Spec.AccessModes, corev1.ReadWriteOncePod)}
	if metav1.HasAnnotation(c.ObjectMeta, "pv.kubernetes.io/bind-completed") && c.DeletionTimestamp == nil && c.Status.Phase != corev1.ClaimLost {
		claim.Volume = c.Spec.VolumeName
	}
	return &c.ObjectMeta, claim, err
}

func reduceVolume(o Object) (*metav1.ObjectMeta, *kube.Volume, error) {
	var v corev1.PersistentVolume
	err := o.Decode(&v)
	volume := &kube.Volume{Backing: newBacking(&v.Spec.PersistentVolumeSource)}
	if claim := v.Spec.ClaimRef; claim != nil && v.Status.Phase != corev1.VolumeReleased && v.Status.Phase != corev1.VolumeFailed {
		volume.Claim = Key{Namespace: label.Shared(claim.Namespace), Name: claim.Name}
	}
	if v.Spec.NodeAffinity != nil {
		volume.NodeAffinity = newNodeTerms(v.Spec.NodeAffinity.Required)
	}
	if v.Spec.CSI != nil {
		volume.Driver = label.Shared(v.Spec.CSI.Driver)
		volume.OneNode = !slices.Contains(v.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(v.Spec.AccessModes, corev1.ReadOnlyMany)
	}
	for _, key := range kube.ZoneLabels() {
		if zones := v.Labels[key]; zones != "" {
			volume.Zones = append(volume.Zones, kube.Requirement{Key: key, Operator: kube.In, Values: strings.Split(zones, "__")})
		}
	}
	v.Namespace = ""
	return &v.ObjectMeta, volume, err
}

func reduceCSINode(o Object) (*metav1.ObjectMeta, *kube.CSINode, error) {
	var n storagev1.CSINode
	err := o.Decode(&n)
	node := &kube.CSINode{Limits: map[string]int{}}
	for _, d := range n.Spec.Drivers {
		if d.Allocatable != nil && d.Allocatable.Count != nil {
			node.Limits[label.Shared(d.Name)] = int(*d.Allocatable.Count)
		}
	}
	n.Namespace = ""
	return &n.ObjectMeta, node, err
}

func reduceNamespace(o Object) (*metav1.ObjectMeta, *kube.Labels, error) {
	var n corev1.Namespace
	err := o.Decode(&n)
	n.Namespace = ""
	return &n.ObjectMeta, new(kube.NewLabels(n.Labels)), err
}

package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	clusterLabel = "cluster" // of nodes and namespaces; every pod selects its own
	appLabel     = "app"
	driver       = "csi.test.invalid"
)

// The kinds of workload.
const (
	replicaSet  = "ReplicaSet"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
	barePod     = "Pod"
)

// cluster is a few nodes and workloads, and what is to happen to them.
type cluster struct {
	name       string
	namespaces []string
	nodes      []*corev1.Node
	csiNodes   []*storagev1.CSINode
	volumes    []*corev1.PersistentVolume
	claims     []*corev1.PersistentVolumeClaim
	workloads  []*workload
	budgets    []*policyv1.PodDisruptionBudget

	mode     pods.Mode
	going    []string
	dead     []string // before the prediction
	oneByOne bool     // a drain waits for each eviction to take its course
	random   *rand.Rand
}

type workload struct {
	name, namespace, kind string
	replicas              int
	added                 int // just before the prediction, so that they wait
	ordered               bool
	hasClaims             bool // one for each pod of a StatefulSet
	template              corev1.PodTemplateSpec
}

func pick[T any](c *cluster, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func (c *cluster) oneIn(n int) bool { return c.random.IntN(n) == 0 }

// rackLabel is a topology key that no other cluster on the server has.
func (c *cluster) rackLabel() string { return c.name + "-rack" }

func newCluster(seed int) *cluster {
	c := &cluster{name: fmt.Sprint("c", seed), random: rand.New(rand.NewPCG(uint64(seed), 0))}
	c.namespaces = []string{c.name}
	if c.oneIn(4) {
		c.namespaces = append(c.namespaces, c.name+"-b")
	}
	c.mode, c.oneByOne = pick(c, pods.Loss, pods.Drain, pods.Drain), c.oneIn(2)
	zones, limited := pick(c, 2, 3, 3), c.oneIn(4)
	for i := range pick(c, 3, 3, 4, 4, 5, 6) {
		c.addNode(i, i%zones, limited)
	}
	order := c.random.Perm(len(c.nodes))
	c.going = []string{c.nodes[order[0]].Name}
	if len(c.nodes) > 3 && c.oneIn(2) {
		c.going = append(c.going, c.nodes[order[1]].Name)
	}
	if len(c.nodes) > 3 && c.oneIn(6) {
		c.dead = []string{c.nodes[order[2]].Name}
	}
	for i := range pick(c, 3, 4, 5, 6) {
		c.addWorkload(fmt.Sprint("w", i), limited)
	}
	return c
}

func (c *cluster) addNode(i, zone int, limited bool) {
	n := rig.Node(fmt.Sprintf("%s-n%d", c.name, i), "")
	n.Labels[clusterLabel], n.Labels["disk"], n.Labels["generation"] = c.name, pick(c, "ssd", "ssd", "hdd"), pick(c, "1", "2", "3")
	n.Labels[corev1.LabelTopologyZone] = fmt.Sprintf("%s-z%d", c.name, zone)
	if !c.oneIn(8) {
		n.Labels[c.rackLabel()] = pick(c, "a", "b", "c")
	}
	n.Status.Allocatable = rig.Resources(fmt.Sprintf("cpu=%d memory=%dGi pods=%d test.invalid/gpu=%d",
		pick(c, 2, 4, 4, 8, 8), pick(c, 4, 8, 16), pick(c, 4, 110, 110, 110, 110, 110), pick(c, 0, 1, 2)))
	n.Status.Capacity = n.Status.Allocatable
	if c.oneIn(6) {
		effect := pick(c, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
		n.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: pick(c, "a", "b"), Effect: effect}}
	}
	c.nodes = append(c.nodes, n)
	if limited {
		c.csiNodes = append(c.csiNodes, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
			{Name: driver, NodeID: n.Name, Allocatable: &storagev1.VolumeNodeResources{Count: new(pick[int32](c, 1, 1, 2))}},
		}}})
	}
}

func (c *cluster) addWorkload(name string, manyVolumes bool) {
	w := &workload{name: name, namespace: pick(c, c.namespaces...), kind: replicaSet, replicas: pick(c, 1, 2, 2, 3, 3, 4)}
	switch {
	case c.oneIn(4) || manyVolumes && c.oneIn(2):
		w.kind, w.ordered = statefulSet, c.oneIn(2)
	case c.oneIn(15):
		w.kind, w.replicas = barePod, 1
	case c.oneIn(25):
		w.kind, w.replicas = daemonSet, len(c.nodes)
	case c.oneIn(10):
		w.added = 1
	}
	c.workloads = append(c.workloads, w)
	w.template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{appLabel: name, "tier": pick(c, "front", "back", "data")}}}
	spec := &w.template.Spec
	spec.NodeSelector = map[string]string{clusterLabel: c.name}
	spec.Containers = []corev1.Container{{Name: "main", Image: "example.invalid/app"}}
	if w.kind == daemonSet {
		spec.Tolerations, spec.PriorityClassName = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, topPriority
		spec.Containers[0].Resources.Requests = rig.Resources("cpu=100m")
		return
	}
	c.addRequests(spec)
	c.addTolerations(spec)
	c.addBudget(w)
	if w.kind == replicaSet && c.mode == pods.Drain && c.dead == nil && c.oneIn(40) {
		// It must not be evicted by a taint or preempted, or it would be made anew without end.
		spec.NodeName, spec.PriorityClassName = c.going[0], topPriority
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		return
	}
	spec.Affinity = &corev1.Affinity{}
	c.addNodeAffinity(spec)
	c.addPodAffinity(w)
	c.addSpread(w)
	c.addVolumes(w)
	if c.oneIn(10) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: pick[int32](c, 80, 80, 443), HostIP: pick(c, "", "", "192.0.2.1", "192.0.2.2"), Protocol: pick(c, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	if c.oneIn(7) {
		spec.PriorityClassName = pick(c, lowPriority, highPriority, highPriority, patientPriority)
	}
	if c.oneIn(20) {
		w.template.Annotations = map[string]string{rig.NeverReady: ""}
	}
}

func (c *cluster) addRequests(spec *corev1.PodSpec) {
	requests := pick(c, "", "cpu=100m", "cpu=100m", "cpu=250m", "cpu=250m", "cpu=500m", "cpu=1", "cpu=1", "cpu=3") + pick(c, "", "", " memory=256Mi", " memory=1Gi", " memory=1Gi", " memory=5Gi")
	spec.Containers[0].Resources.Requests = rig.Resources(requests)
	if c.oneIn(15) {
		spec.Containers[0].Resources.Limits = rig.Resources("test.invalid/gpu=1")
	}
	if c.oneIn(12) {
		first := corev1.Container{Name: "first", Image: "example.invalid/app", Resources: corev1.ResourceRequirements{Requests: rig.Resources("cpu=750m")}}
		if c.oneIn(2) {
			first.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = []corev1.Container{first}
	}
}

func (c *cluster) addTolerations(spec *corev1.PodSpec) {
	if c.oneIn(40) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		return
	}
	// In place of the usual five minutes.
	unreachable := corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(0))}
	if c.oneIn(20) {
		unreachable.TolerationSeconds = nil
	}
	spec.Tolerations = []corev1.Toleration{unreachable}
	if c.oneIn(3) {
		spec.Tolerations = append(spec.Tolerations, pick(c,
			corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists},
			corev1.Toleration{Key: "dedicated", Value: "a"},
			corev1.Toleration{Key: "dedicated", Value: "b", Effect: corev1.TaintEffectNoSchedule},
		))
	}
}

func (c *cluster) someNodes() corev1.NodeSelectorRequirement {
	node := pick(c, c.nodes...)
	return pick(c,
		corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[corev1.LabelTopologyZone]}},
		corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name, c.going[0]}},
		corev1.NodeSelectorRequirement{Key: c.rackLabel(), Operator: corev1.NodeSelectorOpNotIn, Values: []string{"a"}},
		corev1.NodeSelectorRequirement{Key: c.rackLabel(), Operator: pick(c, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
		corev1.NodeSelectorRequirement{Key: "generation", Operator: pick(c, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{"2"}},
	)
}

func (c *cluster) addNodeAffinity(spec *corev1.PodSpec) {
	if c.oneIn(8) {
		spec.NodeSelector["disk"] = pick(c, "ssd", "hdd")
	}
	if !c.oneIn(7) {
		return
	}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{c.someNodes()}}}
	if c.oneIn(3) {
		byName := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{pick(c, c.nodes...).Name}}
		terms = append(terms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{byName}})
	}
	spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

// somePods selects the workload itself, or its tier, or it and another.
func (c *cluster) somePods(w *workload) *metav1.LabelSelector {
	if c.oneIn(8) {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"tier": w.template.Labels["tier"]}}
	}
	if c.oneIn(8) {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: appLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{w.name, pick(c, c.workloads...).name}},
		}}
	}
	return w.selector()
}

func (w *workload) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: w.name}}
}

func (c *cluster) topologyKey() string {
	return pick(c, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone, c.rackLabel())
}

func (c *cluster) addPodAffinity(w *workload) {
	terms := func(selector *metav1.LabelSelector) []corev1.PodAffinityTerm {
		term := corev1.PodAffinityTerm{TopologyKey: c.topologyKey(), LabelSelector: selector}
		if c.oneIn(4) {
			term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{clusterLabel: c.name}}
		} else if c.oneIn(4) {
			term.Namespaces = c.namespaces
		}
		return []corev1.PodAffinityTerm{term}
	}
	affinity := w.template.Spec.Affinity
	if c.oneIn(5) {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(pick(c, c.somePods(w), c.somePods(w), pick(c, c.workloads...).selector()))}
	}
	if c.oneIn(12) {
		affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(pick(c, c.workloads...).selector())}
	}
}

func (c *cluster) addSpread(w *workload) {
	spec := &w.template.Spec
	for range pick(c, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2) {
		s := corev1.TopologySpreadConstraint{TopologyKey: c.topologyKey(), MaxSkew: pick[int32](c, 1, 1, 2), WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: c.somePods(w)}
		if c.oneIn(3) {
			s.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
		}
		if s.TopologyKey == c.rackLabel() && c.oneIn(2) {
			s.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
		}
		if c.oneIn(5) {
			s.MinDomains = new(pick[int32](c, 2, 3))
		}
		if s.LabelSelector.MatchExpressions != nil && c.oneIn(2) {
			s.MatchLabelKeys = []string{"tier"}
		}
		if len(spec.TopologySpreadConstraints) == 0 || spec.TopologySpreadConstraints[0].TopologyKey != s.TopologyKey {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, s)
		}
	}
}

func (c *cluster) addVolumes(w *workload) {
	mode := pick(c, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	if w.kind == statefulSet && !c.oneIn(4) {
		w.hasClaims = true
		for i := range w.replicas {
			c.addClaim(w.namespace, fmt.Sprintf("data-%s-%d", w.name, i), mode)
		}
	} else if c.oneIn(8) {
		c.addClaim(w.namespace, w.name, pick(c, mode, corev1.ReadWriteOncePod, corev1.ReadWriteMany))
		w.template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.name}}}}
	}
}

func (c *cluster) addClaim(namespace, name string, mode corev1.PersistentVolumeAccessMode) {
	size, modes := rig.Resources("storage=1Gi"), []corev1.PersistentVolumeAccessMode{mode}
	v := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-" + name}, Spec: corev1.PersistentVolumeSpec{Capacity: size, AccessModes: modes}}
	v.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: v.Name}
	node := pick(c, c.nodes...)
	switch key := pick(c, "", "", corev1.LabelTopologyZone, corev1.LabelHostname); {
	case key == corev1.LabelTopologyZone && c.oneIn(3):
		v.Labels = map[string]string{key: node.Labels[key] + "__" + pick(c, c.nodes...).Labels[key]}
	case key != "":
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[key]}}},
		}}}}
	}
	c.volumes = append(c.volumes, v)
	c.claims = append(c.claims, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: v.Name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	})
}

func (c *cluster) addBudget(w *workload) {
	if !c.oneIn(3) {
		return
	}
	b := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: w.name, Namespace: w.namespace}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: c.somePods(w)}}
	if c.oneIn(2) {
		b.Spec.MaxUnavailable = new(intstr.Parse(pick(c, "0", "1", "1", "1", "2", "30%")))
	} else {
		b.Spec.MinAvailable = new(intstr.Parse(pick(c, "0", "1", "1", "2", "50%", "70%")))
	}
	if c.oneIn(4) {
		b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	}
	c.budgets = append(c.budgets, b)
}

func (c *cluster) workloadOf(pod *corev1.Pod) *workload {
	return c.workloads[slices.IndexFunc(c.workloads, func(w *workload) bool { return w.name == pod.Labels[appLabel] })]
}

func (w *workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: w.name, Namespace: w.namespace, Labels: w.template.Labels, Annotations: w.template.Annotations}
}

func (w *workload) statefulSet() *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: w.meta(), Spec: appsv1.StatefulSetSpec{Replicas: new(int32(w.replicas)), Selector: w.selector(), Template: w.template}}
	if !w.ordered {
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	}
	if w.hasClaims {
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Resources: corev1.VolumeResourceRequirements{Requests: rig.Resources("storage=1Gi")},
		}}}
	}
	return set
}

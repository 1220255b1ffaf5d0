package store

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// newConstraints leaves out the node affinity of a pinned pod. Each has its own, and none moves.
func newConstraints(spec *corev1.PodSpec, pinned bool) *kube.Constraints {
	c := &kube.Constraints{
		NodeSelector:  *newSelector(&metav1.LabelSelector{MatchLabels: spec.NodeSelector}),
		NeverPreempts: spec.PreemptionPolicy != nil && *spec.PreemptionPolicy == corev1.PreemptNever,
		Gated:         len(spec.SchedulingGates) > 0,
		Unmodelled:    spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName || len(spec.ResourceClaims) > 0 || spec.SchedulingGroup != nil,
		Ports:         hostPorts(spec),
	}
	if spec.Priority != nil {
		c.Priority = *spec.Priority
	}
	for _, t := range spec.Tolerations {
		c.Unmodelled = c.Unmodelled || t.Operator == corev1.TolerationOpGt || t.Operator == corev1.TolerationOpLt
		c.Tolerations = append(c.Tolerations, kube.Toleration{
			Key: label.Shared(t.Key), Value: t.Value, Effect: label.Shared(string(t.Effect)), AnyValue: t.Operator == corev1.TolerationOpExists, Timed: t.TolerationSeconds != nil,
		})
	}
	for _, s := range spec.TopologySpreadConstraints {
		if s.WhenUnsatisfiable == corev1.DoNotSchedule {
			c.Spread = append(c.Spread, newSpread(&s))
		}
	}
	a := cmp.Or(spec.Affinity, &corev1.Affinity{})
	if a.NodeAffinity != nil && !pinned {
		c.NodeAffinity = newNodeTerms(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if a.PodAffinity != nil {
		c.Affinity = newPodTerms(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if a.PodAntiAffinity != nil {
		c.AntiAffinity = newPodTerms(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	return c
}

func newSelector(s *metav1.LabelSelector) *kube.Selector {
	if s == nil {
		return nil
	}
	selector := &kube.Selector{}
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		selector.Requirements = append(selector.Requirements, kube.Requirement{Key: key, Operator: kube.In, Values: []string{s.MatchLabels[key]}})
	}
	for _, e := range s.MatchExpressions {
		selector.Requirements = append(selector.Requirements, kube.Requirement{Key: e.Key, Operator: string(e.Operator), Values: e.Values})
	}
	return selector
}

func newNodeTerms(s *corev1.NodeSelector) []kube.NodeTerm {
	if s == nil {
		return nil
	}
	convert := func(expressions []corev1.NodeSelectorRequirement) (requirements []kube.Requirement) {
		for _, e := range expressions {
			requirements = append(requirements, kube.Requirement{Key: e.Key, Operator: string(e.Operator), Values: e.Values})
		}
		return requirements
	}
	terms := make([]kube.NodeTerm, len(s.NodeSelectorTerms))
	for i, term := range s.NodeSelectorTerms {
		terms[i] = kube.NodeTerm{Labels: kube.Selector{Requirements: convert(term.MatchExpressions)}, Names: convert(term.MatchFields)}
	}
	return terms
}

// newPodTerms needs no matchLabelKeys: the API server has merged them into the selector.
func newPodTerms(required []corev1.PodAffinityTerm) (terms []kube.PodTerm) {
	for _, t := range required {
		terms = append(terms, kube.PodTerm{
			TopologyKey: t.TopologyKey, Selector: newSelector(t.LabelSelector), Namespaces: t.Namespaces, NamespaceSelector: newSelector(t.NamespaceSelector),
		})
	}
	return terms
}

func newSpread(s *corev1.TopologySpreadConstraint) kube.Spread {
	spread := kube.Spread{
		TopologyKey: s.TopologyKey, Selector: newSelector(s.LabelSelector), MatchLabelKeys: s.MatchLabelKeys, MaxSkew: max(int(s.MaxSkew), 1),
		IgnoreAffinity: s.NodeAffinityPolicy != nil && *s.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore,
		HonorTaints:    s.NodeTaintsPolicy != nil && *s.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
	}
	if s.MinDomains != nil {
		spread.MinDomains = int(*s.MinDomains)
	}
	return spread
}

func hostPorts(spec *corev1.PodSpec) (ports []kube.HostPort) {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool { return !isSidecar(&c) })
	for _, c := range append(sidecars, spec.Containers...) {
		for _, p := range c.Ports {
			if p.HostIP == "0.0.0.0" {
				p.HostIP = ""
			}
			if p.HostPort > 0 {
				ports = append(ports, kube.HostPort{IP: p.HostIP, Protocol: string(cmp.Or(p.Protocol, corev1.ProtocolTCP)), Port: p.HostPort})
			}
		}
	}
	return ports
}

// newVolumes keeps the hostPath volumes only of a workload's pod. Any other pod is there for its node's sake, or is not replaced.
func newVolumes(pod *corev1.Pod, isReplica bool) *kube.Volumes {
	var v kube.Volumes
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		if backing, ok := inlineBacking(&volume.VolumeSource); ok {
			v.Inline = append(v.Inline, backing)
		}
		switch {
		case volume.HostPath != nil && isReplica && holdsData(volume.HostPath):
			v.Inline = append(v.Inline, kube.Backing{Kind: kube.HostPath, Name: label.Shared(volume.HostPath.Path)})
		case volume.PersistentVolumeClaim != nil:
			v.Claims = append(v.Claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			v.Claims, v.Unmodelled = append(v.Claims, pod.Name+"-"+volume.Name), true
		case volume.EmptyDir != nil:
			v.EmptyDir = true
		case volume.ISCSI != nil, volume.RBD != nil, volume.GCEPersistentDisk != nil, volume.AWSElasticBlockStore != nil:
			v.Unmodelled = true
		}
	}
	if v.Claims == nil && v.Inline == nil && !v.EmptyDir && !v.Unmodelled {
		return nil
	}
	return new(v)
}

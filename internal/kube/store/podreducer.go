package store

import (
	"bytes"
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// maxRememberedBytes holds what a few thousand workloads' replicas have in common.
const maxRememberedBytes = 2 << 20

// podReducer turns pods into records. Decoding a whole pod and summing up its
// containers makes over 30 kB of garbage, so it cuts a pod's protobuf into what
// is its own and what its replicas have too, and works the latter out once.
type podReducer struct {
	simulated bool // labels, constraints and volumes are kept
	json      transcoder[corev1.Pod]
	own       *pruning

	states                         memo[podState]
	constraints, pinnedConstraints memo[*kube.Constraints]

	// Reused, so a result's metadata is good only until the next pod.
	pruned []byte
	pod    corev1.Pod
}

// memo remembers a function of some of a pod's fields.
type memo[T any] struct {
	fields     *pruning
	derive     func(*corev1.Pod) T
	results    map[string]T // by those fields
	remembered int          // bytes in its keys
	pruned     []byte
}

func newPodReducer(simulated bool) *podReducer {
	constraints := func(pinned bool) memo[*kube.Constraints] {
		return memo[*kube.Constraints]{fields: constraintFields(pinned), derive: func(pod *corev1.Pod) *kube.Constraints { return newConstraints(&pod.Spec, pinned) }}
	}
	return &podReducer{
		simulated: simulated, own: ownFields(simulated),
		states:      memo[podState]{fields: demandFields(), derive: newPodState},
		constraints: constraints(false), pinnedConstraints: constraints(true),
	}
}

func (r *podReducer) reduce(o Object) (*metav1.ObjectMeta, *kube.Pod, error) {
	raw, err := r.decode(r.json.transcode(o))
	if err != nil {
		return nil, nil, err
	}
	state, err := r.states.of(raw)
	if err != nil {
		return nil, nil, err
	}
	p := newPod(&r.pod, state)
	if p == nil || !r.simulated {
		return &r.pod.ObjectMeta, p, nil
	}
	p.Labels, p.Volumes = kube.NewLabels(r.pod.Labels), newVolumes(&r.pod, p.IsReplica())
	if p.Pinned() {
		p.Constraints, err = r.pinnedConstraints.of(raw)
		return &r.pod.ObjectMeta, p, err
	}
	// Only managedFields show that the template, and not the scheduler, named the node.
	if p.Controller != kube.NoController && bytes.Contains(raw, []byte(`"f:nodeName"`)) {
		p.Controller = kube.FixedNode
	}
	p.TemplateUnseen = !bytes.Contains(raw, []byte(`"f:spec"`))
	p.Constraints, err = r.constraints.of(raw)
	return &r.pod.ObjectMeta, p, err
}

// decode puts at least the pod's own fields in r.pod, and returns the whole as protobuf.
func (r *podReducer) decode(o Object) (raw []byte, err error) {
	r.pod = corev1.Pod{}
	if !o.Protobuf {
		if err := o.Decode(&r.pod); err != nil {
			return nil, err
		}
		return r.pod.Marshal()
	}
	r.pruned, err = r.own.apply(r.pruned[:0], o.Raw)
	return o.Raw, cmp.Or(err, Object{Raw: r.pruned, Protobuf: true}.Decode(&r.pod))
}

func (m *memo[T]) of(raw []byte) (result T, err error) {
	m.pruned, err = m.fields.apply(m.pruned[:0], raw)
	if err != nil {
		return result, err
	}
	if result, known := m.results[string(m.pruned)]; known {
		return result, nil
	}
	var pod corev1.Pod
	if err := (Object{Raw: m.pruned, Protobuf: true}).Decode(&pod); err != nil {
		return result, err
	}
	m.remembered += len(m.pruned)
	if m.results == nil || m.remembered > maxRememberedBytes {
		m.results, m.remembered = map[string]T{}, len(m.pruned)
	}
	result = m.derive(&pod)
	m.results[string(m.pruned)] = result
	return result, nil
}

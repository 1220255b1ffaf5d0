package store

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// maxRememberedBytes holds the demands of a few thousand workloads.
const maxRememberedBytes = 2 << 20

// podReducer turns pods into records. Decoding a whole pod and summing up its
// containers makes over 30 kB of garbage, so it cuts a pod's protobuf into what
// is its own and what its replicas have too, and works the latter out once.
type podReducer struct {
	own, common *pruning
	demands     map[string]*kube.Demand // by the common part
	remembered  int                     // bytes in its keys

	// Reused, so a result's metadata is good only until the next pod.
	pruned []byte
	pod    corev1.Pod
}

func newPodReducer() *podReducer {
	return &podReducer{own: ownFields(), common: demandFields(), demands: map[string]*kube.Demand{}}
}

func (r *podReducer) reduce(o Object) (*metav1.ObjectMeta, *kube.Pod, error) {
	if !o.Protobuf {
		if err := r.decode(o); err != nil {
			return nil, nil, err
		}
		return &r.pod.ObjectMeta, newPod(&r.pod, newDemand(&r.pod)), nil
	}
	demand, err := r.demand(o)
	if err != nil {
		return nil, nil, err
	}
	r.pruned, err = r.own.apply(r.pruned[:0], o.Raw)
	if err := cmp.Or(err, r.decode(Object{Raw: r.pruned, Protobuf: true})); err != nil {
		return nil, nil, err
	}
	return &r.pod.ObjectMeta, newPod(&r.pod, demand), nil
}

func (r *podReducer) demand(o Object) (*kube.Demand, error) {
	var err error
	r.pruned, err = r.common.apply(r.pruned[:0], o.Raw)
	if err != nil {
		return nil, err
	}
	if demand := r.demands[string(r.pruned)]; demand != nil {
		return demand, nil
	}
	if err := r.decode(Object{Raw: r.pruned, Protobuf: true}); err != nil {
		return nil, err
	}
	r.remembered += len(r.pruned)
	if r.remembered > maxRememberedBytes {
		r.demands, r.remembered = map[string]*kube.Demand{}, len(r.pruned)
	}
	demand := newDemand(&r.pod)
	r.demands[string(r.pruned)] = demand
	return demand, nil
}

func (r *podReducer) decode(o Object) error {
	r.pod = corev1.Pod{}
	return o.Decode(&r.pod)
}

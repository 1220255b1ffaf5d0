package kube

import (
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxRememberedBytes holds the demands of a few thousand workloads.
const maxRememberedBytes = 2 << 20

// podReducer turns pods into records. Decoding a whole pod and summing up its
// containers makes over 30 kB of garbage, so it cuts a pod's protobuf into what
// is its own and what its replicas have too, and works the latter out once.
type podReducer struct {
	own, common *pruning
	demands     map[string]*Demand // by the common part
	remembered  int                // bytes in its keys

	// Reused, so a result's metadata is good only until the next pod.
	pruned []byte
	pod    corev1.Pod
}

// The field numbers are those of k8s.io/api/core/v1/generated.proto. The common
// part lists what it drops, so a field that a later scheduler counts stays in.
func newPodReducer() *podReducer {
	type (
		fields = []protowire.Number
		within = map[protowire.Number]*pruning
	)
	const metadata, spec, status = 1, 2, 3
	// image, command, args, ports, env, volumeMounts, the probes, lifecycle, the termination message, imagePullPolicy, securityContext, envFrom
	container := &pruning{drop: fields{2, 3, 4, 6, 7, 9, 10, 11, 22, 12, 13, 20, 14, 15, 19}}
	// state, lastState, ready, restartCount, image, imageID, containerID, started, volumeMounts, user
	containerStatus := &pruning{drop: fields{2, 3, 4, 5, 6, 7, 8, 9, 12, 13}}
	condition := &pruning{drop: fields{3, 4, 6, 7}} // its times, message and generation
	return &podReducer{
		own: &pruning{within: within{
			metadata: {drop: fields{17}}, // managedFields
			spec:     {only: fields{10}}, // nodeName
			status:   {only: fields{1}},  // phase
		}},
		common: &pruning{drop: fields{metadata}, within: within{
			// volumes, nodeSelector, nodeName, securityContext, hostname, affinity, tolerations, topologySpreadConstraints
			spec: {drop: fields{1, 7, 10, 14, 16, 18, 22, 33}, within: within{2: container, 20: container}},
			// the addresses, startTime, observedGeneration
			status: {drop: fields{5, 16, 6, 12, 7, 17}, within: within{2: condition, 8: containerStatus, 10: containerStatus}},
		}},
		demands: map[string]*Demand{},
	}
}

func (r *podReducer) reduce(o object) (*metav1.ObjectMeta, *Pod, error) {
	if !o.protobuf {
		if err := r.decode(o); err != nil {
			return nil, nil, err
		}
		return &r.pod.ObjectMeta, newPod(&r.pod, newDemand(&r.pod)), nil
	}
	demand, err := r.demand(o)
	if err != nil {
		return nil, nil, err
	}
	r.pruned, err = r.own.apply(r.pruned[:0], o.raw)
	if err = cmp.Or(err, r.decode(object{raw: r.pruned, protobuf: true})); err != nil {
		return nil, nil, err
	}
	return &r.pod.ObjectMeta, newPod(&r.pod, demand), nil
}

func (r *podReducer) demand(o object) (*Demand, error) {
	var err error
	if r.pruned, err = r.common.apply(r.pruned[:0], o.raw); err != nil {
		return nil, err
	}
	if demand := r.demands[string(r.pruned)]; demand != nil {
		return demand, nil
	}
	if err := r.decode(object{raw: r.pruned, protobuf: true}); err != nil {
		return nil, err
	}
	if r.remembered += len(r.pruned); r.remembered > maxRememberedBytes {
		r.demands, r.remembered = map[string]*Demand{}, len(r.pruned)
	}
	demand := newDemand(&r.pod)
	r.demands[string(r.pruned)] = demand
	return demand, nil
}

func (r *podReducer) decode(o object) error {
	r.pod = corev1.Pod{}
	return o.decode(&r.pod)
}

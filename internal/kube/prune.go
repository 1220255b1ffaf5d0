package kube

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// pruning says which fields of a protobuf message to drop. Cutting the bulk out
// of a pod costs far less than decoding it. What is not listed is kept, so a
// field that a later scheduler counts cannot go missing.
type pruning struct {
	drop   []protowire.Number
	within map[protowire.Number]*pruning
}

// podPruning has the field numbers of k8s.io/api/core/v1/generated.proto.
func podPruning() *pruning {
	metadata := &pruning{drop: []protowire.Number{17}} // managedFields
	// image, command, args, ports, env, volumeMounts, the probes, lifecycle, securityContext, envFrom
	container := &pruning{drop: []protowire.Number{2, 3, 4, 6, 7, 9, 10, 11, 22, 12, 15, 19}}
	// volumes, nodeSelector, securityContext, affinity, tolerations, topologySpreadConstraints
	spec := &pruning{drop: []protowire.Number{1, 7, 14, 18, 22, 33}, within: map[protowire.Number]*pruning{2: container, 20: container}}
	// state, lastState, image, imageID, containerID, volumeMounts, user
	containerStatus := &pruning{drop: []protowire.Number{2, 3, 6, 7, 8, 12, 13}}
	condition := &pruning{drop: []protowire.Number{3, 4, 6}} // its times and message
	status := &pruning{within: map[protowire.Number]*pruning{2: condition, 8: containerStatus, 10: containerStatus}}
	return &pruning{within: map[protowire.Number]*pruning{1: metadata, 2: spec, 3: status}}
}

// apply appends what is left of message to out.
func (p *pruning) apply(out, message []byte) ([]byte, error) {
	err := eachField(message, func(number protowire.Number, field, content []byte) (err error) {
		if slices.Contains(p.drop, number) {
			return nil
		}
		inner := p.within[number]
		if inner == nil || content == nil {
			out = append(out, field...)
			return nil
		}
		// The length comes first but is known last, so it is a varint padded to 28 bits.
		out = append(protowire.AppendTag(out, number, protowire.BytesType), 0, 0, 0, 0)
		start := len(out)
		out, err = inner.apply(out, content)
		n := len(out) - start
		copy(out[start-4:], []byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)})
		return err
	})
	return out, err
}

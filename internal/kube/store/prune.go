package store

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// pruning says which fields of a protobuf message to keep.
type pruning struct {
	only   []protowire.Number // if set, every other field is dropped
	drop   []protowire.Number
	within map[protowire.Number]*pruning
}

// apply appends what is left of message to out.
func (p *pruning) apply(out, message []byte) ([]byte, error) {
	err := EachField(message, func(number protowire.Number, field, content []byte) (err error) {
		if slices.Contains(p.drop, number) || p.only != nil && !slices.Contains(p.only, number) {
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

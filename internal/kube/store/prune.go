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
		var start int
		out, start = beginMessage(out, number)
		out, err = inner.apply(out, content)
		out = endMessage(out, start)
		return err
	})
	return out, err
}

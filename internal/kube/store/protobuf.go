package store

import "google.golang.org/protobuf/encoding/protowire"

// EachField calls visit for each field of a protobuf message, with the whole
// field and, if it is a string or a message, its content.
func EachField(message []byte, visit func(number protowire.Number, field, content []byte) error) error {
	for len(message) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(message)
		if tagSize < 0 {
			return protowire.ParseError(tagSize)
		}
		var content []byte
		var size int
		if kind == protowire.BytesType {
			content, size = protowire.ConsumeBytes(message[tagSize:])
		} else {
			size = protowire.ConsumeFieldValue(number, kind, message[tagSize:])
		}
		if size < 0 {
			return protowire.ParseError(size)
		}
		if err := visit(number, message[:tagSize+size], content); err != nil {
			return err
		}
		message = message[tagSize+size:]
	}
	return nil
}

// beginMessage appends the start of a field that is a message, and returns where its content will start.
// The length comes first but is known last, so it is a varint padded to 28 bits.
func beginMessage(out []byte, number protowire.Number) (_ []byte, start int) {
	out = append(protowire.AppendTag(out, number, protowire.BytesType), 0, 0, 0, 0)
	return out, len(out)
}

// endMessage fills in the length of the message whose content is out[start:].
func endMessage(out []byte, start int) []byte {
	n := len(out) - start
	copy(out[start-4:], []byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)})
	return out
}

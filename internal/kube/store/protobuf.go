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

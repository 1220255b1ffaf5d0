package dump

import (
	"bytes"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube/jsonscan"
)

// header is what decides where an object goes.
type header struct {
	metav1.TypeMeta
	Metadata struct{ Name string } `json:"metadata"`
	Items    []json.RawMessage     `json:"items"`
}

// readHeader returns the item's header, which the stream may have found already.
func (item rawItem) readHeader() (header, error) {
	if item.header != nil {
		return *item.header, nil
	}
	h, _, ok := scanHeader(item.raw)
	if ok {
		return h, nil
	}
	return decodeHeader(item.raw)
}

func decodeHeader(raw []byte) (header, error) {
	var h header
	if err := json.Unmarshal(raw, &h); err != nil && h.Kind == "" {
		return h, errors.New("it is not an object")
	}
	return h, nil
}

// scanHeader returns the header and the size of the object at the start of text, in one pass.
// It gives up on a list, on an object that is cut short, and on a header that is out of the ordinary.
func scanHeader(text []byte) (h header, size int, ok bool) {
	in := jsonscan.New(text)
	// Like encoding/json, it ignores the case of a key.
	is := func(key []byte, name string) bool { return bytes.EqualFold(key, []byte(name)) }
	in.Members(func(key []byte) {
		switch {
		case is(key, "kind"):
			h.Kind = string(in.String())
		case is(key, "apiVersion"):
			h.APIVersion = string(in.String())
		case is(key, "metadata"):
			in.Members(func(key []byte) {
				if is(key, "name") {
					h.Metadata.Name = string(in.String())
				} else {
					in.Value()
				}
			})
		case is(key, "items"):
			in.GiveUp()
		default:
			in.Value()
		}
	})
	return h, in.Offset(), in.OK()
}

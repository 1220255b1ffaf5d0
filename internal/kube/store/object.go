package store

import (
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// MaxObjectSize is ten times what etcd takes by default.
const MaxObjectSize = 16 << 20

// Key names an object of some kind.
type Key = kube.Key

// Object is one object that is not decoded yet. Its bytes are good only until
// the next one is read.
type Object struct {
	Raw      []byte
	Protobuf bool
}

// Message is an API type that has a protobuf form as well as JSON.
type Message interface{ Unmarshal([]byte) error }

// Decode decodes the whole object. It refuses one with an absurd quantity.
func (o Object) Decode(into Message) error { return o.decode(into) }

// decodeJSON is Decode for a kind that has no protobuf form.
func (o Object) decodeJSON(into any) error {
	if o.Protobuf {
		return errors.New("the server sent protobuf for a kind that has only JSON")
	}
	return o.decode(into)
}

func (o Object) decode(into any) error {
	if err := o.checkQuantities(into); err != nil {
		return err
	}
	return o.unmarshal(into)
}

func (o Object) unmarshal(into any) error {
	if message, ok := into.(Message); ok && o.Protobuf {
		return message.Unmarshal(o.Raw)
	}
	return json.Unmarshal(o.Raw, into)
}

// Meta decodes the metadata alone, which often works when the rest does not.
func (o Object) Meta() *metav1.ObjectMeta {
	var partial metav1.PartialObjectMetadata
	_ = o.unmarshal(&partial) // what could not be read stays empty
	return &partial.ObjectMeta
}

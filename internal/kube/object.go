package kube

import (
	"cmp"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// key names an object of some kind.
type key struct{ namespace, name string }

func (k key) String() string {
	if k.namespace == "" {
		return k.name
	}
	return k.namespace + "/" + k.name
}

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

// object is one object that is not decoded yet. Its bytes are good only until
// the next one is read.
type object struct {
	raw      []byte
	protobuf bool
}

// message is an API type that has a protobuf form as well as JSON.
type message interface{ Unmarshal([]byte) error }

func (o object) decode(into message) error {
	if o.protobuf {
		return into.Unmarshal(o.raw)
	}
	return o.decodeJSON(into)
}

func (o object) decodeJSON(into any) error {
	if o.protobuf {
		return errors.New("the server sent protobuf for a kind that has only JSON")
	}
	return json.Unmarshal(o.raw, into)
}

// meta decodes the metadata alone, which often works when the rest does not.
func (o object) meta() *metav1.ObjectMeta {
	var partial metav1.PartialObjectMetadata
	_ = o.decode(&partial) // what could not be read stays empty
	return &partial.ObjectMeta
}

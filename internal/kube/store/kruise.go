package store

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
)

func reduceGameServer(o Object) (*metav1.ObjectMeta, *kruise.Server, error) {
	var server struct {
		metav1.ObjectMeta `json:"metadata"`
		kruise.ServerObject
	}
	err := o.decodeJSON(&server)
	return &server.ObjectMeta, server.Record(server.Namespace, server.Name, string(server.UID), server.Labels), err
}

func reduceGameServerSet(o Object) (*metav1.ObjectMeta, *kruise.SetRecord, error) {
	var set struct {
		metav1.ObjectMeta `json:"metadata"`
		kruise.SetObject
	}
	err := o.decodeJSON(&set)
	return &set.ObjectMeta, set.Record(set.Namespace, set.Name), err
}

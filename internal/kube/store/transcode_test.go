package store

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

// apiType is a pointer to the API type T.
type apiType[T any] interface {
	*T
	Message
}

// checkTranscoding fails if the protobuf says anything else than encoding/json reads in the text. It reports whether there is protobuf.
func checkTranscoding[T any, P apiType[T]](t *testing.T, coder *transcoder[T], text []byte) bool {
	t.Helper()
	o := coder.transcode(Object{Raw: text})
	if !o.Protobuf {
		return false
	}
	var got, want T
	if err := o.Decode(P(&got)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if err := json.Unmarshal(text, &want); err != nil {
		t.Fatalf("%s was let through: %v", text, err)
	}
	_ = json.Unmarshal([]byte(`{"kind": "", "apiVersion": ""}`), &want) // protobuf has neither
	if !equality.Semantic.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", text, got, want)
	}
	return true
}

// randomJSON fills every field of a T.
func randomJSON[T any](t *testing.T, seed int64) []byte {
	t.Helper()
	var value T
	randfill.NewWithSeed(seed).NilChance(0.1).NumElements(0, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewMilliQuantity(c.Int63n(1e6), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) {
			_ = f.UnmarshalJSON([]byte(`{"f:spec":{"k:{\"a\":1}":{}}}`))
		},
	).Fill(&value)
	text, err := json.MarshalIndent(&value, "", "    ")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestEveryFieldIsTranscoded(t *testing.T) {
	var pods transcoder[corev1.Pod]
	var nodes transcoder[corev1.Node]
	for seed := range int64(30) {
		if !checkTranscoding(t, &pods, randomJSON[corev1.Pod](t, seed)) || !checkTranscoding(t, &nodes, randomJSON[corev1.Node](t, seed)) {
			t.Errorf("seed %d was left to encoding/json", seed)
		}
	}
}

func oddPods() map[string]bool {
	return map[string]bool{
		`{"kind": "Pod", "later": [{}], "metadata": {"name": "\u00e9", "creationTimestamp": null, "labels": {"a": "1", "a": "2"}}}`: true,
		`{"spec": {"priority": -5, "overhead": {"cpu": 0.5}, "volumes": [{"emptyDir": {}, "name": "a", "nfs": null}]}}`:             true,
		`{"metadata": {"deletionTimestamp": "1970-01-01T01:00:00+01:00"}}`:                                                          true,

		`{"metadata": {"deletionTimestamp": "2026-01-01T00:00:00.5Z"}}`: false,
		`{"metadata": {"deletionTimestamp": "today"}}`:                  false,
		`{"metadata": {"labels": {"a": null}}}`:                         false,
		`{"spec": {"NodeName": "a"}}`:                                   false,
		`{"spec": {"containers": [{}], "containers": [{}]}}`:            false,
		`{"spec": {"containers": [null]}}`:                              false,
		`{"spec": {"containers": [{"env": [{"value": 8080}]}]}}`:        false,
		`{"spec": {"priority": 2147483648}}`:                            false,
		`{"spec": {"priority": 1.0}}`:                                   false,
		`{"spec": {"hostPID": "true"}}`:                                 false,
		`{"spec": {"overhead": {"cpu": "plenty"}}}`:                     false,
		`{"spec": {"overhead": {"cpu": "1e-999999999"}}}`:               false,
		`{"kind": 1}`: false,
		`{} {}`:       false,
	}
}

func TestOddJSONIsLeftToEncodingJSON(t *testing.T) {
	var pods transcoder[corev1.Pod]
	for text, want := range oddPods() {
		if got := checkTranscoding(t, &pods, []byte(text)); got != want {
			t.Errorf("%s: transcoded is %t", text, got)
		}
	}
}

func FuzzTranscode(f *testing.F) {
	for text := range oddPods() {
		f.Add([]byte(text))
	}
	var pods transcoder[corev1.Pod]
	f.Fuzz(func(t *testing.T, text []byte) { checkTranscoding(t, &pods, text) })
}

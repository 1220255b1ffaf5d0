package dump

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func snapshotOfText(t *testing.T, text string) *kube.Snapshot {
	t.Helper()
	return New([]Path{{FS: fstest.MapFS{"dump": {Data: []byte(text)}}, Name: "dump"}}, fuzzOptions()).Snapshot(t.Context())
}

func TestAReadMayEndAnywhere(t *testing.T) {
	const rest = `{"items":[{"metadata":{"name":"a"}}],"n":123,"kind":"NodeList"}--{"kind":"Node","metadata":{"name":"\u0062"}}`
	for cut := range len(rest) {
		s := snapshotOfText(t, "[]"+strings.Repeat("\n", readSize-len("[]")-cut)+rest+strings.Repeat(" ", readSize))
		if len(s.Nodes) != 2 || s.Node("a") == nil || s.Node("b") == nil {
			t.Errorf("after %s: got %d nodes, %+v", rest[:cut], len(s.Nodes), s.Parts[0].Failure)
		}
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"items\": [\n{},\n{\"a\": x}]}": "after line 2: invalid character 'x' looking for beginning of value",
		"[{}\n\n{}]":                       "after line 3: expected comma after array element",
		"[{},]":                            "after line 1: invalid character ']' looking for beginning of value",
		"{\"a\": 1,\n}":                    "after line 2: invalid character '}' looking for beginning of object key string",
		"{\"a\": 1\n\"b\": 2}":             `after line 2: invalid character '"' after object key:value pair`,
		"{\"a\" 1}":                        "after line 1: expected colon after object key",
		"{\n\"items\": {}}":                "after line 2: items is not a list",
		"[]\n\"text\"":                     "after line 2: want an object or a list",
		"{\"items\": [\n{},\n\n":           "after line 2: the file is cut short",
	} {
		if got := fmt.Sprint(snapshotOfText(t, text).Parts[0].Failure); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

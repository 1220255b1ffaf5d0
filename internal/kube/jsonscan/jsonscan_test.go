package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzScanner checks that the scanner and encoding/json agree on what is JSON, and on the content of a string.
func FuzzScanner(f *testing.F) {
	for _, text := range []string{
		`{"a": [1, -2.5e+3, 0, true, false, null, {}, []], "k:{\"b\"}": {"c": "d"}}`, "[\n" + strings.Repeat(" ", 19) + "1\r\n\t]",
		`"\u00e9\ud83d\n\/"`, "\"\xff é\"", `"\x"`, `"\u12g4"`, `"\`, "\"\t\"", `"a`, ``, "\x00", `1 2`,
		`01`, `-`, `1.`, `+1`, `tru`, `nulll`, `[1,]`, `[,1]`, `[1}`, `[1"a"]`, `{"a":1,}`, `{"a" 1}`, `{a:1}`, `{"a":}`, `{"a":1`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s := New(text)
		s.Value()
		if got, want := s.AtEnd() && s.OK(), json.Valid(text); got != want && (got || len(text) <= 2*maxDepth) {
			t.Fatalf("valid is %t", got)
		}
		var want string
		if s := New(text); s.Peek() == '"' && json.Unmarshal(text, &want) == nil {
			if got := s.String(); string(got) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestDeepNestingIsLeftToEncodingJSON(t *testing.T) {
	for depth, want := range map[int]bool{maxDepth: true, maxDepth + 1: false, 1 << 20: false} {
		s := New([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
		if s.Value(); s.OK() != want {
			t.Errorf("depth %d: OK is %t", depth, s.OK())
		}
	}
}

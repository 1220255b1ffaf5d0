package report_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/report"
)

// A plan is written round by round, and must read as if the standard library had written it whole.
func TestAPlanOfAnySizeIsOneDocument(t *testing.T) {
	round := report.Round{PVEHost: "pvé\u202e", Steps: []report.Step{{Command: strings.Repeat("x", 400<<10)}}}
	p := &report.Plan{Rounds: []report.Round{}}
	for range 5 {
		want, err := json.Marshal(p)
		if len(want) < 1<<20 {
			want, err = json.MarshalIndent(p, "", "  ")
		}
		if err != nil {
			t.Fatal(err)
		}
		want = bytes.ReplaceAll(want, []byte("\u202e"), []byte(`\u202e`))
		if got := jsonOf(t, p); got != string(want)+"\n" {
			t.Errorf("%d rounds give %.300s\nwant %.300s", len(p.Rounds), got, want)
		}
		p.Rounds = append(p.Rounds, round)
	}
}

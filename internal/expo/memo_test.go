package expo

import (
	"strings"
	"testing"
)

func TestAMemoWritesOnlyWhenItsInputsChange(t *testing.T) {
	c := NewCatalog("test_")
	subject := c.Subject("name")
	present := subject.Gauge("present", "Is there.")
	writes := 0
	memo := NewMemo(func(w *Writer, name string) {
		writes++
		o := subject.Of(w, name)
		o.Set(present, 1)
	})
	const head, a, b = "# HELP test_present Is there.\n# TYPE test_present gauge\n", "test_present{name=\"a\"} 1\n", "test_present{name=\"b\"} 1\n"
	for _, step := range []struct {
		name    string
		inputs  []string
		skipped bool // the scrape leaves the memo out
		want    string
		writes  int
	}{
		{name: "the first scrape", inputs: []string{"a", "b"}, want: head + a + b, writes: 2},
		{name: "the same inputs", inputs: []string{"a", "b"}, want: head + a + b},
		{name: "a scrape of other collectors", skipped: true},
		{name: "the same inputs after that", inputs: []string{"a", "b"}, want: head + a + b},
		{name: "one is gone", inputs: []string{"b"}, want: head + b, writes: 1},
		{name: "all are gone"},
	} {
		writes = 0
		var got strings.Builder
		err := c.Scrape(func(w *Writer) {
			if !step.skipped {
				memo.Fill(w, step.inputs)
			}
		}).Encode(&got, Text{})
		if err != nil || got.String() != step.want || writes != step.writes {
			t.Errorf("%s: got %v and %d writes for:\n%s\nwant %d writes for:\n%s", step.name, err, writes, &got, step.writes, step.want)
		}
	}
}

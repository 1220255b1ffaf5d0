package prose_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

func TestFormatKeepsNamesAndQuotesCommands(t *testing.T) {
	host := stack.Subject{PVEHost: "a`b %s"}
	got := prose.Format("Host %s is %d%% full. Run `ssh %s df`.", prose.Name(host.PVEHost, host), 95, "it's")
	want := prose.Text{
		{Text: "Host "}, {Text: "a`b %s", Subject: &host}, {Text: " is 95% full. Run "}, {Text: `ssh 'it'\''s' df`, Command: true}, {Text: "."},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestJoinAndSentences(t *testing.T) {
	names := prose.Join([]string{"a", "b", "c"}, "and", prose.Plain)
	if got := prose.Sentences(prose.Format("%s stop.", names.Capital()), nil, prose.Plain("Wait.")).String(); got != "A, b and c stop. Wait." {
		t.Errorf("got %q", got)
	}
	if got := names.String(); got != "a, b and c" {
		t.Errorf("using the text has changed it to %q", got)
	}
}

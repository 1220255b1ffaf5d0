package health_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
)

type fixture struct {
	*health.Tracker
	log strings.Builder
	now time.Time
}

func newFixture() *fixture {
	f := &fixture{now: time.Unix(1e9, 0)}
	specs := []health.Spec{{Name: "nodes"}, {Name: "budgets", Optional: true}, {Name: "volumes", Optional: true}}
	f.Tracker = health.NewTracker(slog.New(slog.NewTextHandler(&f.log, nil)), func() time.Time { return f.now }, specs)
	return f
}

func (f *fixture) want(t *testing.T, state string, logLines int) {
	t.Helper()
	var got []string
	for _, p := range f.Parts() {
		got = append(got, p.Name+map[bool]string{true: "=up", false: "=down"}[p.Up])
	}
	for _, p := range f.SkippedParts() {
		got = append(got, p.Name+"="+p.Reason())
	}
	if strings.Join(got, " ") != state || strings.Count(f.log.String(), "\n") != logLines {
		t.Errorf("got %q, want %q and %d lines in:\n%s", got, state, logLines, &f.log)
	}
}

func TestOptionalParts(t *testing.T) {
	f, denied := newFixture(), health.Errorf(health.Permission, "grant it", "403")
	f.want(t, "nodes=down", 0)
	if f.Untried() != 3 {
		t.Errorf("%d parts are untried", f.Untried())
	}

	f.Record("nodes", nil)
	for range 3 {
		f.Record("budgets", denied)
		f.Record("volumes", denied)
	}
	f.want(t, "nodes=up budgets=permission volumes=permission", 1)
	if f.Untried() != 0 || f.SkippedParts()[0].Denied.Fix != "grant it" {
		t.Errorf("%d parts are untried, and %+v skipped", f.Untried(), f.SkippedParts())
	}

	f.Record("budgets", nil)
	f.Absent("volumes")
	f.want(t, "nodes=up budgets=up volumes=unsupported", 1)
	if n := f.Parts()[1].Errors[health.Permission]; n != 0 {
		t.Errorf("a skip counts as %d errors", n)
	}

	f.Record("volumes", health.Errorf(health.Server, "wait", "500"))
	f.Record("nodes", denied)
	f.want(t, "nodes=down budgets=up volumes=down", 3)
}

func TestPartExpiresWithoutAFailure(t *testing.T) {
	f := newFixture()
	f.Record("nodes", nil)
	f.Absent("volumes")
	f.now = f.now.Add(time.Minute)
	f.Record("budgets", nil)
	f.Expire(time.Minute, "look")
	f.want(t, "nodes=up budgets=up volumes=unsupported", 0)

	f.now = f.now.Add(time.Second)
	f.Expire(time.Minute, "look")
	f.Expire(time.Minute, "look")
	f.want(t, "nodes=down budgets=up volumes=unsupported", 1)
	if n := f.Parts()[0].Errors[health.Timeout]; n != 1 {
		t.Errorf("got %d timeouts", n)
	}
}

func TestCauseIsFitToShow(t *testing.T) {
	if got := health.Errorf(health.Auth, "", "%s", "a\x1b[2J\u202eb mon@pve!t=0b5e8f0c").Cause; got != "a\ufffd[2J\ufffdb mon@pve!t=<secret>" {
		t.Errorf("got %q", got)
	}
}

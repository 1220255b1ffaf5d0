package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

const referenceHead = `# Checks

<!-- Generated from the table in internal/check by "make generate". -->

A check gives findings in [the report and on the page](report.md). Programs should go by a finding's ~check~ and labels.

## The whole stack

A check runs while its collector is on. A stack of one host gets no finding about losing it.

| Check | Severity | Collector | When |
| --- | --- | --- | --- |
`

const referenceHosts = `
## Hosts that go down

These make up the answer of ~report --host~ and, with those that start with ~plan_~, of a round of ~plan~. In a round, a
warning is a cost and no blocker.

| Check | Severity | Makes the answer | When |
| --- | --- | --- | --- |
`

func TestReferenceIsCurrent(t *testing.T) {
	stack, hosts := referenceHead, referenceHosts
	answers := map[outage.Weight]string{outage.Harm: "no", outage.Cost: "no, only at a cost", outage.Doubt: "unknown", outage.Unchecked: "unknown, with ~--strict~"}
	for _, c := range Table() {
		if c.Run != nil {
			stack += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", c.ID, c.Severity, c.Collector, c.Doc)
		}
		if c.Explain != nil {
			weight := c.Causes[0].Weight()
			hosts += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", c.ID, severityOf(weight), answers[weight], c.CauseDoc)
		}
	}
	seriestest.Golden(t, "../../docs/checks.md", strings.ReplaceAll(stack+hosts, "~", "`"))
}

// A cause that no check words would decide the verdict unseen.
func TestEachCauseHasOneCheck(t *testing.T) {
	checks := map[outage.Kind]int{}
	for _, c := range Table() {
		if (c.Run != nil) != (c.Doc != "") || (c.Explain != nil) != (c.CauseDoc != "") {
			t.Errorf("%s: each function needs its doc", c.ID)
		}
		for _, kind := range c.Causes {
			checks[kind]++
			if kind.Weight() != c.Causes[0].Weight() {
				t.Errorf("%s: its causes differ in weight", c.ID)
			}
		}
	}
	for kind := range outage.Kinds {
		if checks[kind] != 1 {
			t.Errorf("kind %d has %d checks", kind, checks[kind])
		}
	}
}

func TestWholeNamesChecksThatExist(t *testing.T) {
	for _, id := range missingChecks() {
		if !slices.ContainsFunc(Table(), func(c Check) bool { return c.ID == id && c.Run != nil }) {
			t.Errorf("there is no check %s", id)
		}
	}
}

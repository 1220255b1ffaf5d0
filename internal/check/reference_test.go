package check

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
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

| Check | Severity | Collector | Condition |
| --- | --- | --- | --- |
`

const referenceHosts = `
## Hosts that go down

These make up the answer of ~report --host~ and, with those that start with ~plan_~, of a round of ~plan~. In a round, a
warning is a cost and no blocker.

| Check | Severity | Answer | Condition |
| --- | --- | --- | --- |
`

const referenceGaps = `
## Gaps

A gap is something that could change the answer, and that the exporter could not check. The answer is unknown if a gap could hide worse than
what is already known. With ~--strict~, any gap makes it unknown. While no source is down, a plan continues despite a gap that a later
step checks, or that can only make a step fail harmlessly. The finding about a gap says how to close it.

| ~what~ | Unchecked fact | Worst hidden answer | Plan continues |
| --- | --- | --- | --- |
`

func TestReferenceIsCurrent(t *testing.T) {
	stack, hosts, gaps := referenceHead, referenceHosts, referenceGaps
	answers := map[outage.Weight]string{outage.Harm: "no", outage.Cost: "cost", outage.Gap: "unknown, by [its gap](#gaps)"}
	for _, c := range Table() {
		if c.Run != nil {
			stack += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", c.ID, c.Severity, c.Collector, c.Doc)
		}
		if len(c.Words) > 0 {
			weight := c.Words[0].sample.Weight()
			hosts += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", c.ID, severityOfWeight(weight), answers[weight], c.CauseDoc)
		}
	}
	hides := map[outage.Weight]string{outage.Harm: "a no", outage.Cost: "a cost", outage.Note: "nothing"}
	for _, rule := range outage.GapRules() {
		goesOn := map[bool]string{true: "yes", false: "no"}[rule.PlanGoesOn]
		gaps += fmt.Sprintf("| ~%s~ | %s | %s | %s |\n", rule.What, gapWording(rule.What).topic, hides[rule.InLoss], goesOn)
	}
	seriestest.Golden(t, "../../docs/checks.md", strings.ReplaceAll(stack+hosts+gaps, "~", "`"))
}

// A cause that no check words would decide the verdict unseen.
func TestEachCauseHasWords(t *testing.T) {
	worded := map[string]bool{}
	for _, c := range Table() {
		if (c.Run != nil) != (c.Doc != "") || (len(c.Words) > 0) != (c.CauseDoc != "") {
			t.Errorf("%s: each function needs its doc", c.ID)
		}
		for _, w := range c.Words {
			worded[reflect.TypeOf(w.sample).Name()] = true
		}
	}
	sources, err := filepath.Glob("../outage/*.go")
	if err != nil {
		t.Fatal(err)
	}
	causes := 0
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^func \((?:\w+ )?([A-Z]\w*)\) Key\(\) Key`).FindAllSubmatch(source, -1) {
			causes++
			if !worded[string(match[1])] {
				t.Errorf("no check words outage.%s", match[1])
			}
		}
	}
	if causes != len(worded) {
		t.Errorf("outage has %d causes, and the checks word %d", causes, len(worded))
	}
}

func FuzzParseKey(f *testing.F) {
	f.Add(`loss_workload:namespace=a\,b, workload=c\\,vmid=7`)
	f.Add("not_checked")
	f.Fuzz(func(t *testing.T, text string) {
		key, err := ParseKey(text)
		if err != nil {
			return
		}
		if again, err := ParseKey(FormatKey(key)); err != nil || again != key {
			t.Errorf("%q gives %+v, which is written as %q and then gives %+v, %v", text, key, FormatKey(key), again, err)
		}
	})
}

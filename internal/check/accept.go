package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// Terms are what somebody asks of an answer.
type Terms struct {
	Strict bool // what is not checked makes it unknown
	Accept Acceptances
}

// Acceptances name findings that do not count. They are the value of --accept.
type Acceptances []acceptance

type acceptance struct {
	text, check string
	labels      map[string]string
}

// Set adds one, written as CHECK[:LABEL=VALUE,...].
func (as *Acceptances) Set(text string) error {
	id, pairs, narrowed := strings.Cut(text, ":")
	if !slices.ContainsFunc(Table(), func(c Check) bool { return c.ID == id }) {
		return fmt.Errorf("--accept: there is no check %q; --output=json shows the check of each finding", id)
	}
	a, known := acceptance{text: text, check: id, labels: map[string]string{}}, maps.Collect(Subject{}.labels)
	if narrowed {
		for pair := range strings.SplitSeq(pairs, ",") {
			name, value, _ := strings.Cut(pair, "=")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			// An empty variable in a script must not accept more than was meant.
			if _, ok := known[name]; !ok || value == "" || a.labels[name] != "" {
				return fmt.Errorf("--accept: %q must be LABEL=VALUE, with each label once and one of: %s", pair, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
			}
			a.labels[name] = value
		}
	}
	*as = append(*as, a)
	return nil
}

// IsCumulative lets the flag be repeated.
func (*Acceptances) IsCumulative() bool { return true }

func (*Acceptances) String() string { return "" }

// Flags returns them as they were given.
func (as Acceptances) Flags() []string {
	flags := make([]string, len(as))
	for i, a := range as {
		flags[i] = "--accept=" + a.text
	}
	return flags
}

// Mark sets Accepted on the findings that one of them names.
func (as Acceptances) Mark(findings []Finding) {
	for i := range findings {
		findings[i].Accepted = slices.ContainsFunc(as, findings[i].namedBy)
	}
}

func (f *Finding) namedBy(a acceptance) bool {
	if a.check != f.Check {
		return false
	}
	for name, value := range f.labels {
		if want, ok := a.labels[name]; ok && want != value {
			return false
		}
	}
	return true
}

// Acceptance returns the value of --accept that names the finding.
func (f *Finding) Acceptance() string {
	var pairs []string
	for name, value := range f.labels {
		if value != "" && !strings.Contains(value, ",") {
			pairs = append(pairs, name+"="+value)
		}
	}
	return strings.TrimSuffix(f.Check+":"+strings.Join(pairs, ","), ":")
}

// Verdict is the outcome's, given its findings. A cause is accepted only if all of its findings are.
func (t Terms) Verdict(o *outage.Outcome, findings []Finding) maybe.Bool {
	accepted := map[*outage.Cause]bool{}
	for _, f := range findings {
		if so, seen := accepted[f.cause]; so || !seen {
			accepted[f.cause] = f.Accepted
		}
	}
	return o.Verdict(outage.Terms{Strict: t.Strict, Accepted: accepted})
}

// Unchecked returns what the findings say was not checked, and is not accepted.
func Unchecked(findings []Finding) []string {
	var open []string
	for _, f := range findings {
		if f.Check == NotChecked && !f.Accepted {
			open = append(open, f.What)
		}
	}
	return open
}

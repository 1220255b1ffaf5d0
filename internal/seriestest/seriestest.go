// Package seriestest checks scrapes in tests.
package seriestest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Scrape holds the samples of one scrape. Their names lack the prefix pvestack_.
type Scrape []*model.Sample

// Parse reads the text format, and fails on a series that comes twice.
func Parse(t testing.TB, text string) Scrape {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatalf("not the text format: %v\n%.2000s", err, text)
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[model.Fingerprint]bool{}
	for _, s := range samples {
		s.Metric[model.MetricNameLabel] = model.LabelValue(strings.TrimPrefix(Name(s), "pvestack_"))
		if seen[s.Metric.Fingerprint()] {
			t.Fatalf("%v comes twice", s.Metric)
		}
		seen[s.Metric.Fingerprint()] = true
	}
	return Scrape(samples)
}

// Name returns a sample's metric name.
func Name(s *model.Sample) string { return string(s.Metric[model.MetricNameLabel]) }

var matcher = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*")`)

// Select returns the samples that fit a selector such as host_state{state="online"}.
// A name that ends in * is a prefix.
func (s Scrape) Select(selector string) Scrape {
	name, labels, _ := strings.Cut(selector, "{")
	prefix, isPrefix := strings.CutSuffix(name, "*")
	matchers := matcher.FindAllStringSubmatch(labels, -1)
	return slices.DeleteFunc(slices.Clone(s), func(sample *model.Sample) bool {
		if Name(sample) != name && (!isPrefix || !strings.HasPrefix(Name(sample), prefix)) {
			return true
		}
		return slices.ContainsFunc(matchers, func(m []string) bool { return strconv.Quote(string(sample.Metric[model.LabelName(m[1])])) != m[2] })
	})
}

// Value returns the value of the only sample that fits the selector.
func (s Scrape) Value(t testing.TB, selector string) float64 {
	t.Helper()
	found := s.Select(selector)
	if len(found) != 1 {
		t.Fatalf("%s: want one series, got %v", selector, found.Values())
	}
	return float64(found[0].Value)
}

// Values returns each sample's value by its series.
func (s Scrape) Values() map[string]float64 {
	values := make(map[string]float64, len(s))
	for _, sample := range s {
		values[sample.Metric.String()] = float64(sample.Value)
	}
	return values
}

// Check takes lines of a selector and what it should give: the value of its
// only series, "absent", or "present".
func (s Scrape) Check(expectations string) error {
	var errs []error
	for line := range strings.Lines(expectations) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		found, want := s.Select(strings.TrimSpace(line[:space])), line[space+1:]
		value, err := strconv.ParseFloat(want, 64)
		switch {
		case want == "absent" && len(found) == 0, want == "present" && len(found) > 0:
		case err == nil && len(found) == 1 && math.Abs(float64(found[0].Value)-value) <= 1e-12*math.Abs(value):
		default:
			errs = append(errs, fmt.Errorf("want %s\n\tgot %v", line, found[:min(len(found), 8)].Values()))
		}
	}
	return errors.Join(errs...)
}

// Want is Check as a test.
func (s Scrape) Want(t testing.TB, expectations string) {
	t.Helper()
	if err := s.Check(expectations); err != nil {
		t.Error(err)
	}
}

// Without returns the samples that fit none of the selectors.
func (s Scrape) Without(selectors ...string) Scrape {
	rest := slices.Clone(s)
	for _, selector := range selectors {
		dropped := map[*model.Sample]bool{}
		for _, sample := range s.Select(selector) {
			dropped[sample] = true
		}
		rest = slices.DeleteFunc(rest, func(sample *model.Sample) bool { return dropped[sample] })
	}
	return rest
}

// Samples returns a path in the folder of real input, which is not part of the
// project. Without $PVESTACK_SAMPLES the test is skipped.
func Samples(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("PVESTACK_SAMPLES")
	if root == "" {
		t.Skip("PVESTACK_SAMPLES does not name the folder of real input")
	}
	return filepath.Join(root, name)
}

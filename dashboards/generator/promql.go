package generator

import (
	"fmt"
	"strings"
)

// scope is the label matchers that a dashboard's variables put on its series.
type scope string

// series selects a metric, which is named without its prefix.
func (s scope) series(metric string, matchers ...string) string {
	return fmt.Sprintf("pvestack_%s{%s}", metric, strings.Join(append([]string{string(s)}, matchers...), ", "))
}

// gauge has one series for each value of the labels, however many exporter
// replicas report it. Sum nothing that has not been through gauge, rate or increase.
func (s scope) gauge(labels, metric string, matchers ...string) string {
	return by("max", labels, s.series(metric, matchers...))
}

// rate is gauge for a counter's change per second.
func (s scope) rate(labels, metric string) string {
	return by("max", labels, "rate("+s.series(metric)+"[$__rate_interval])")
}

// increase is gauge for a counter's change over a window.
func (s scope) increase(window, labels, metric string, matchers ...string) string {
	return by("max", labels, "increase("+s.series(metric, matchers...)+"["+window+"])")
}

// newest has one series of an info metric for each key, with value 1 and the
// facts as labels. Replicas disagree for a moment after a migration or a
// renaming, and the one that was scraped last wins.
func (s scope) newest(key, facts, metric string, matchers ...string) string {
	labels := key + ", " + facts
	sightings := by("max", labels, "timestamp("+s.series(metric, matchers...)+")")
	return by("group", labels, by("topk", key, "1, "+sightings))
}

func by(aggregation, labels, expr string) string {
	return fmt.Sprintf("%s by (%s) (%s)", aggregation, labels, expr)
}

func sum(expr string) string { return "sum(" + expr + ")" }

// zeros counts the series that are 0. Unlike count, it gives 0 if none is, and
// no value only if there is no series to judge.
func zeros(expr string) string { return sum(expr + " == bool 0") }

// topTen keeps the ten series with the highest peak in the dashboard's time range. A plain
// topk would choose anew at each step, and so draw any number of lines.
func topTen(expr string) string {
	return fmt.Sprintf("((%s) and topk(10, max_over_time((%[1]s)[$__range:$__interval] @ end())))", expr)
}

// peak is gauge for the highest value in the dashboard's time range.
func (s scope) peak(labels, metric string, matchers ...string) string {
	return by("max", labels, "max_over_time("+s.series(metric, matchers...)+"[$__range])")
}

// share divides one gauge by another, and has no series where the whole is 0.
func (s scope) share(labels, part, whole string) string {
	return fmt.Sprintf("%s / (%s > 0)", s.gauge(labels, part), s.gauge(labels, whole))
}

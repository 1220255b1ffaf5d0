package collector

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// writer collects the samples of one scrape. A registry's const metrics cost
// over 20 allocations a series; here a series is a value and a few pointers to
// label pairs that series share. In return, keeping them unique is up to us.
type writer struct {
	catalog *catalog
	samples []samples   // by metric
	pairs   []pairCache // by label

	// The family that is being encoded.
	metrics  []dto.Metric
	pointers []*dto.Metric
	gauges   []dto.Gauge
	counters []dto.Counter
}

type samples struct {
	values []float64
	labels []*dto.LabelPair // for each value, one for each of the metric's labels
}

type pairCache struct {
	last    *dto.LabelPair
	byValue map[string]*dto.LabelPair
}

func (w *writer) pair(l labelID, value string) *dto.LabelPair {
	cache := &w.pairs[l]
	if cache.last != nil && *cache.last.Value == value {
		return cache.last
	}
	if cache.last = cache.byValue[value]; cache.last == nil {
		if cache.byValue == nil {
			cache.byValue = map[string]*dto.LabelPair{}
		}
		cache.last = &dto.LabelPair{Name: &w.catalog.labels[l], Value: new(strings.ToValidUTF8(value, "\uFFFD"))}
		cache.byValue[value] = cache.last
	}
	return cache.last
}

// object writes the series of one host, guest, node or the like.
type object struct {
	w       *writer
	subject *subject
	pairs   [4]*dto.LabelPair
}

// of names one object by the values of the subject's labels.
func (s *subject) of(w *writer, values ...string) object {
	o := object{w: w, subject: s}
	for i, l := range s.labels {
		o.pairs[i] = w.pair(l, values[i])
	}
	return o
}

// set writes a sample, given the values of the metric's own labels.
func (o *object) set(m *metric, value float64, labels ...string) {
	shared := len(o.subject.labels)
	if m.subject != o.subject || shared+len(labels) != len(m.labels) {
		panic("collector: wrong labels for " + m.name)
	}
	s := &o.w.samples[m.index]
	start := len(s.labels)
	s.values, s.labels = append(s.values, value), slices.Grow(s.labels, len(m.labels))[:start+len(m.labels)]
	for i, place := range m.places {
		if i < shared {
			s.labels[start+place] = o.pairs[i]
		} else {
			s.labels[start+place] = o.w.pair(m.labels[i], labels[i-shared])
		}
	}
}

// reading writes a sample if the value is known.
func (o *object) reading(m *metric, value maybe.Float, labels ...string) {
	if value.Known {
		o.set(m, value.Value, labels...)
	}
}

// is writes 1 or 0.
func (o *object) is(m *metric, yes bool, labels ...string) {
	o.set(m, maybe.Is(yes).Float().Value, labels...)
}

// oneOf writes a series for each state, which is 1 for the current one.
func (o *object) oneOf(m *metric, current string, states ...string) {
	for _, state := range states {
		o.is(m, state == current, state)
	}
}

// named writes a 1 if the state is not empty. The state is the last label.
func (o *object) named(m *metric, labels ...string) {
	if labels[len(labels)-1] != "" {
		o.set(m, 1, labels...)
	}
}

// families runs fill and yields what it wrote. Only one family at a time is
// built in full, since dto takes five times the memory of the samples.
func (c *catalog) families(fill func(*writer)) iter.Seq[*dto.MetricFamily] {
	return func(yield func(*dto.MetricFamily) bool) {
		w := c.spare.Swap(nil)
		if w == nil {
			w = &writer{catalog: c, samples: make([]samples, len(c.metrics)), pairs: make([]pairCache, len(c.labels))}
		}
		defer w.release()
		fill(w)
		for _, m := range slices.SortedFunc(slices.Values(c.metrics), func(a, b *metric) int { return cmp.Compare(a.name, b.name) }) {
			if len(w.samples[m.index].values) > 0 && !yield(w.family(m)) {
				return
			}
		}
	}
}

func (w *writer) family(m *metric) *dto.MetricFamily {
	s := &w.samples[m.index]
	n, width := len(s.values), len(m.labels)
	w.metrics, w.pointers = resize(w.metrics, n), resize(w.pointers, n)
	if m.kind == dto.MetricType_COUNTER {
		w.counters = resize(w.counters, n)
	} else {
		w.gauges = resize(w.gauges, n)
	}
	for i := range n {
		d := &w.metrics[i]
		w.pointers[i], d.Label, d.Gauge, d.Counter = d, s.labels[i*width:(i+1)*width:(i+1)*width], nil, nil
		if m.sparse {
			d.Label = slices.DeleteFunc(d.Label, func(p *dto.LabelPair) bool { return p.GetValue() == "" })
		}
		if m.kind == dto.MetricType_COUNTER {
			d.Counter, w.counters[i].Value = &w.counters[i], &s.values[i]
		} else {
			d.Gauge, w.gauges[i].Value = &w.gauges[i], &s.values[i]
		}
	}
	return &dto.MetricFamily{Name: &m.name, Help: &m.help, Type: &m.kind, Metric: w.pointers}
}

func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}

// release leaves the writer for the next scrape, unless it is now far too large.
func (w *writer) release() {
	used, room := 0, 0
	for i := range w.samples {
		s := &w.samples[i]
		used, room = used+len(s.values), room+cap(s.values)
		clear(s.labels)
		s.values, s.labels = s.values[:0], s.labels[:0]
	}
	for i := range w.pairs {
		w.pairs[i].last = nil
		clear(w.pairs[i].byValue)
	}
	if used >= room/4 {
		w.catalog.spare.Store(w)
	}
}

package expo

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Writer collects the samples of one scrape. A series is a value and the numbers
// of a few label pairs, which series share. Keeping series unique is up to the caller.
type Writer struct {
	catalog *Catalog
	samples []samples // by metric
	pairs   []pair
	caches  []pairCache // by label

	// Only the fast writer uses these.
	encodedPairs []byte
	pairEnds     []uint32
	buffer       []byte
}

type pairID uint32

type pair struct {
	label labelID
	value string
}

type samples struct {
	values []float64
	pairs  []pairID // for each value, one for each of the metric's labels, sorted by name
}

// labels returns the pairs of one sample.
func (s *samples) labels(m *Metric, sample int) []pairID {
	return s.pairs[sample*len(m.labels):][:len(m.labels)]
}

type pairCache struct {
	byValue   map[string]pairID
	lastValue string
	last      pairID
}

func (w *Writer) pair(l labelID, value string) pairID {
	cache := &w.caches[l]
	if cache.lastValue == value && len(cache.byValue) > 0 {
		return cache.last
	}
	id, known := cache.byValue[value]
	if !known {
		id = pairID(len(w.pairs))
		w.pairs, cache.byValue[value] = append(w.pairs, pair{l, strings.ToValidUTF8(value, "\uFFFD")}), id
	}
	cache.lastValue, cache.last = value, id
	return id
}

// Object writes the series of one host, guest, node or the like.
type Object struct {
	w       *Writer
	subject *Subject
	pairs   [4]pairID
}

// Of names one object by the values of the subject's labels.
func (s *Subject) Of(w *Writer, values ...string) Object {
	o := Object{w: w, subject: s}
	for i, l := range s.labels {
		o.pairs[i] = w.pair(l, values[i])
	}
	return o
}

// Set writes a sample, given the values of the metric's own labels.
func (o *Object) Set(m *Metric, value float64, labels ...string) {
	shared := len(o.subject.labels)
	if m.subject != o.subject || shared+len(labels) != len(m.labels) {
		panic("expo: wrong labels for " + m.Name)
	}
	s := &o.w.samples[m.index]
	start := len(s.pairs)
	s.values, s.pairs = append(s.values, value), slices.Grow(s.pairs, len(m.labels))[:start+len(m.labels)]
	for i, place := range m.places {
		if i < shared {
			s.pairs[start+place] = o.pairs[i]
		} else {
			s.pairs[start+place] = o.w.pair(m.labels[i], labels[i-shared])
		}
	}
}

// Reading writes a sample if the value is known.
func (o *Object) Reading(m *Metric, value maybe.Float, labels ...string) {
	if value.Known {
		o.Set(m, value.Value, labels...)
	}
}

// Is writes 1 or 0.
func (o *Object) Is(m *Metric, yes bool, labels ...string) {
	o.Set(m, maybe.Is(yes).Float().Value, labels...)
}

// OneOf writes a series for each state, which is 1 for the current one.
func (o *Object) OneOf(m *Metric, current string, states ...string) {
	for _, state := range states {
		o.Is(m, state == current, state)
	}
}

// Named writes a 1 if the state is not empty. The state is the last label.
func (o *Object) Named(m *Metric, labels ...string) {
	if labels[len(labels)-1] != "" {
		o.Set(m, 1, labels...)
	}
}

func (c *Catalog) writer() *Writer {
	if w := c.spare.Swap(nil); w != nil {
		return w
	}
	w := &Writer{catalog: c, samples: make([]samples, len(c.metrics)), caches: make([]pairCache, len(c.labels))}
	for i := range w.caches {
		w.caches[i].byValue = map[string]pairID{}
	}
	return w
}

// release leaves the writer for the next scrape, unless it is now far too large.
func (w *Writer) release() {
	used, room := 0, 0
	for i := range w.samples {
		s := &w.samples[i]
		used, room = used+len(s.values), room+cap(s.values)
		s.values, s.pairs = s.values[:0], s.pairs[:0]
	}
	for i := range w.caches {
		w.caches[i].lastValue = ""
		clear(w.caches[i].byValue)
	}
	clear(w.pairs)
	w.pairs = w.pairs[:0]
	if used >= room/4 {
		w.catalog.spare.Store(w)
	}
}

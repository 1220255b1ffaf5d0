package expo

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Writer collects the samples of one scrape. A series is a value and the numbers
// of a few label pairs, which series share. Keeping series unique is up to the caller.
type Writer struct {
	catalog *Catalog
	samples []samples     // by metric
	recent  []recentPairs // by label

	// A pair is escaped and encoded once, however many series have it.
	encoding  pairEncoding
	pairs     pairList
	lastPairs pairList // of the scrape before
	matches   []pairID // by pairID, one of lastPairs that was found equal, which spares most comparisons

	loans  []loan // the samples of memos
	buffer []byte // of the fast writer
}

type pairID uint32

const (
	noPair    pairID = 0              // is written as nothing
	unmatched pairID = math.MaxUint32 // is that of no pair
)

// pairList is the encoded pairs of one scrape.
type pairList struct {
	data []byte
	ends []uint32 // by pairID, after a first 0
}

func (l *pairList) encoded(id pairID) []byte { return l.data[l.ends[id]:l.ends[id+1]] }

// samples are those of one family. Each takes the place of one of the scrape before, and is first compared with it.
type samples struct {
	values []float64
	pairs  []pairID // for each value, one for each of the metric's labels, sorted by name

	histograms []Histogram // for each value, if the metric is a histogram

	lastCount  int   // of the scrape before
	changed    bool  // since then
	compressed piece // kept for as long as nothing changes
}

// Histogram is the observations of one object.
type Histogram struct {
	Count   uint64
	Sum     float64
	Buckets []uint64 // for each of the metric's bounds, the observations that are no greater
}

// labels returns the pairs of one sample.
func (s *samples) labels(m *Metric, sample int) []pairID {
	return s.pairs[sample*len(m.labels):][:len(m.labels)]
}

// recentPairs are the last values of one label, each in the slot of its hash. A label has a few
// values that alternate, or one for each object, so a map of them all would find little more.
type recentPairs [64]struct {
	value string
	id    pairID
}

func (w *Writer) pair(s *Subject, l labelID, value string) pairID {
	if value == "" && s.sparse {
		return noPair
	}
	recent := &w.recent[l][slotOf(value)]
	if recent.id != noPair && recent.value == value {
		return recent.id
	}
	id := pairID(len(w.pairs.ends) - 1)
	recent.value, recent.id = value, id
	w.pairs.data = w.encoding.appendPair(w.pairs.data, w.catalog.labels[l], strings.ToValidUTF8(value, "\uFFFD"))
	w.pairs.ends = append(w.pairs.ends, uint32(len(w.pairs.data)))
	w.matches = append(w.matches, unmatched)
	return id
}

// slotOf goes by the length and the end, in which names such as pve01 and pve02 differ.
func slotOf(value string) uint {
	hash := uint(len(value))
	for _, b := range []byte(value[max(0, len(value)-2):]) {
		hash = 11*hash + uint(b)
	}
	return hash % uint(len(recentPairs{}))
}

func (w *Writer) encoded(id pairID) []byte { return w.pairs.encoded(id) }

// Object writes the series of one host, guest, node or the like.
type Object struct {
	w       *Writer
	subject *Subject
	pairs   [5]pairID
}

// Of names one object by the values of the subject's labels.
func (s *Subject) Of(w *Writer, values ...string) Object {
	o := Object{w: w, subject: s}
	for i, l := range s.labels {
		o.pairs[i] = w.pair(s, l, values[i])
	}
	return o
}

// Set writes a sample, given the values of the metric's own labels.
func (o *Object) Set(m *Metric, value float64, labels ...string) {
	shared := len(o.subject.labels)
	if m.subject != o.subject || shared+len(labels) != len(m.labels) {
		panic("expo: wrong labels for " + m.Name)
	}
	w, s := o.w, &o.w.samples[m.index]
	n, start := len(s.values), len(s.pairs)
	s.values = slices.Grow(s.values, 1)[:n+1]
	s.pairs = slices.Grow(s.pairs, len(m.labels))[:start+len(m.labels)]
	same := !s.changed && n < s.lastCount && math.Float64bits(s.values[n]) == math.Float64bits(value)
	s.values[n] = value
	for i, place := range m.places {
		var id pairID
		if i < shared {
			id = o.pairs[i]
		} else {
			id = w.pair(o.subject, m.labels[i], labels[i-shared])
		}
		slot := &s.pairs[start+place]
		same = same && (w.matches[id] == *slot || w.match(id, *slot))
		*slot = id
	}
	s.changed = !same
}

// match reports whether a pair equals one of the scrape before, and notes it if so.
func (w *Writer) match(id, last pairID) bool {
	equal := bytes.Equal(w.pairs.encoded(id), w.lastPairs.encoded(last))
	if equal {
		w.matches[id] = last
	}
	return equal
}

// Histogram writes the series of a histogram. Its buckets must not change during the scrape.
func (o *Object) Histogram(m *Metric, h Histogram) {
	if len(h.Buckets) != len(m.bounds) {
		panic("expo: wrong buckets for " + m.Name)
	}
	o.Set(m, float64(h.Count))
	s := &o.w.samples[m.index]
	s.histograms = append(s.histograms, h)
	s.changed = true // only the count was compared
}

// Reading writes a sample if the value is known.
func (o *Object) Reading(m *Metric, value maybe.Float, labels ...string) {
	if value.Known() {
		o.Set(m, value.Value(), labels...)
	}
}

// Is writes 1 or 0.
func (o *Object) Is(m *Metric, yes bool, labels ...string) {
	o.Set(m, maybe.Is(yes).Float().Value(), labels...)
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

func (c *Catalog) newWriter() *Writer {
	return &Writer{catalog: c, samples: make([]samples, len(c.metrics)), recent: make([]recentPairs, len(c.labels))}
}

// collect calls fill with a writer, which the caller must release.
func (s Scrape) collect(encoding pairEncoding) *Writer {
	w := s.catalog.spare.Swap(nil)
	if w == nil {
		w = s.catalog.newWriter()
	}
	w.refill(encoding, s.fill)
	return w
}

// refill replaces the samples with those that fill writes, and notes which families that changes.
func (w *Writer) refill(encoding pairEncoding, fill func(*Writer)) {
	otherEncoding := w.encoding != encoding
	w.encoding = encoding
	unused := w.lastPairs
	w.lastPairs = w.pairs
	w.pairs = pairList{data: unused.data[:0], ends: append(unused.ends[:0], 0, 0)} // noPair is empty
	w.matches = append(w.matches[:0], noPair)
	for i := range w.samples {
		w.samples[i].startOver()
	}
	fill(w)
	clear(w.recent)
	for i := range w.samples {
		family := &w.samples[i]
		if family.changed || len(family.values) != family.lastCount || otherEncoding {
			family.changed = true
			family.compressed = piece{}
		}
	}
}

// startOver leaves the samples in their arrays, for the next ones to be compared with.
func (s *samples) startOver() {
	s.lastCount = len(s.values)
	s.changed = false
	s.values, s.pairs = s.values[:0], s.pairs[:0]
	s.histograms = nil
}

// release leaves the writer for the next scrape, unless it is now far too large.
func (w *Writer) release() {
	for _, l := range w.loans {
		l.giveBack()
	}
	w.loans = nil
	used, room := 0, 0
	for i := range w.samples {
		s := &w.samples[i]
		used, room = used+len(s.values), room+cap(s.values)
		s.histograms = nil // they would keep a snapshot alive
	}
	if used >= room/4 {
		w.catalog.spare.Store(w)
	}
}

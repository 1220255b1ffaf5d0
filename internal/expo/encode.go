package expo

import (
	"io"
	"slices"

	"github.com/prometheus/common/expfmt"
)

// flushSize is how much is encoded between two writes.
const flushSize = 64 << 10

// Encoding is an exposition format that the fast writer has.
type Encoding interface {
	appendPair(out []byte, name, value string) []byte
	appendHead(out []byte, w *Writer, m *Metric) []byte
	appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte
}

// EncodingOf returns the fast writer's encoding of a format, or nil if it has none.
func EncodingOf(format expfmt.Format) Encoding {
	switch format.FormatType() {
	case expfmt.TypeTextPlain:
		return Text{}
	case expfmt.TypeProtoDelim:
		return Protobuf{}
	default:
		return nil
	}
}

// Encode writes the families in the order of their names.
func (s Scrape) Encode(out io.Writer, encoding Encoding) error {
	w := s.catalog.writer()
	defer w.release()
	s.fill(w)
	return w.encode(out, encoding)
}

func (w *Writer) encode(out io.Writer, encoding Encoding) error {
	// Each pair is escaped and encoded once, however many series have it.
	w.encodedPairs, w.pairEnds = w.encodedPairs[:0], append(w.pairEnds[:0], 0)
	for _, p := range w.pairs {
		w.encodedPairs = encoding.appendPair(w.encodedPairs, w.catalog.labels[p.label], p.value)
		w.pairEnds = append(w.pairEnds, uint32(len(w.encodedPairs)))
	}
	buffer := slices.Grow(w.buffer[:0], 2*flushSize)
	w.buffer = buffer
	for _, m := range w.catalog.byName {
		samples := &w.samples[m.index]
		if len(samples.values) > 0 {
			buffer = encoding.appendHead(buffer, w, m)
		}
		for i, value := range samples.values {
			buffer = encoding.appendSample(buffer, w, m, samples.labels(m, i), value)
			if len(buffer) < flushSize {
				continue
			}
			if _, err := out.Write(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		}
	}
	_, err := out.Write(buffer)
	return err
}

// encoded returns a pair as it is written in a series of m, which may be not at all.
func (w *Writer) encoded(m *Metric, id pairID) []byte {
	if m.subject.sparse && w.pairs[id].value == "" {
		return nil
	}
	return w.encodedPairs[w.pairEnds[id]:w.pairEnds[id+1]]
}

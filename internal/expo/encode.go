package expo

import (
	"io"
	"slices"

	"github.com/prometheus/common/expfmt"
)

// flushSize is how much is encoded between two writes.
const flushSize = 64 << 10

type pairEncoding interface {
	appendPair(out []byte, name, value string) []byte
}

// Encoding is an exposition format that the fast writer has.
type Encoding interface {
	pairEncoding
	appendHead(out []byte, w *Writer, m *Metric) []byte
	appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte
	appendHistogram(out []byte, w *Writer, m *Metric, labels []pairID, h Histogram) []byte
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
	w := s.collect(encoding)
	defer w.release()
	return w.encode(out, encoding)
}

func (w *Writer) encode(out io.Writer, encoding Encoding) error {
	buffer := slices.Grow(w.buffer[:0], 2*flushSize)
	w.buffer = buffer
	for _, m := range w.catalog.byName {
		samples := &w.samples[m.index]
		if len(samples.values) > 0 {
			buffer = encoding.appendHead(buffer, w, m)
		}
		for i, value := range samples.values {
			if samples.histograms != nil {
				buffer = encoding.appendHistogram(buffer, w, m, samples.labels(m, i), samples.histograms[i])
			} else {
				buffer = encoding.appendSample(buffer, w, m, samples.labels(m, i), value)
			}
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

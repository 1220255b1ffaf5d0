package expo

import (
	"io"
	"slices"

	"github.com/prometheus/common/expfmt"
)

const (
	// flushSize is how much is encoded between two writes.
	flushSize = 64 << 10
	// minPieceSamples is the size from which a family is compressed by itself, for later scrapes to reuse.
	minPieceSamples = 250
)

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
	w.buffer = slices.Grow(w.buffer[:0], 2*flushSize)
	compressor, compresses := out.(*Gzip)
	for _, m := range w.catalog.byName {
		var err error
		if s := &w.holderOf(m).samples[m.index]; compresses && !s.changed && len(s.values) >= minPieceSamples {
			err = w.encodeAsPiece(compressor, encoding, m)
		} else {
			err = w.encodeFamily(out, encoding, m)
		}
		if err != nil {
			return err
		}
	}
	return w.flush(out)
}

func (w *Writer) encodeAsPiece(out *Gzip, encoding Encoding, m *Metric) error {
	if err := w.flush(out); err != nil {
		return err
	}
	return out.writePiece(&w.holderOf(m).samples[m.index].compressed, func(alone io.Writer) error {
		if err := w.encodeFamily(alone, encoding, m); err != nil {
			return err
		}
		return w.flush(alone)
	})
}

// encodeFamily leaves its last samples in the buffer.
func (w *Writer) encodeFamily(out io.Writer, encoding Encoding, m *Metric) error {
	holder := w.holderOf(m)
	samples := &holder.samples[m.index]
	if len(samples.values) > 0 {
		w.buffer = encoding.appendHead(w.buffer, holder, m)
	}
	for i, value := range samples.values {
		if samples.histograms != nil {
			w.buffer = encoding.appendHistogram(w.buffer, holder, m, samples.labels(m, i), samples.histograms[i])
		} else {
			w.buffer = encoding.appendSample(w.buffer, holder, m, samples.labels(m, i), value)
		}
		if len(w.buffer) < flushSize {
			continue
		}
		if err := w.flush(out); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush(out io.Writer) error {
	_, err := out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

package expo

import (
	"math"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of client_model's metrics.proto, each named after its message and field.
const (
	familyName, familyHelp, familyType, familyMetric = 1, 2, 3, 4
	metricLabel, metricGauge, metricCounter          = 1, 2, 3
	pairName, pairValue                              = 1, 2
	sampleValue                                      = 1 // of a Gauge, and of a Counter

	metricHistogram                               = 7
	histogramCount, histogramSum, histogramBucket = 1, 2, 3
	bucketCount, bucketBound                      = 1, 2

	tagSize    = 1 // for each of those
	sampleSize = tagSize + 8
)

// Protobuf is the protobuf format, with each family after its length.
type Protobuf struct{}

func (Protobuf) appendPair(out []byte, name, value string) []byte {
	out = appendLength(out, metricLabel, fieldSize(len(name))+fieldSize(len(value)))
	return appendString(appendString(out, pairName, name), pairValue, value)
}

// appendHead works out the family's length first, so that its samples can be streamed.
func (Protobuf) appendHead(out []byte, w *Writer, m *Metric) []byte {
	size := fieldSize(len(m.Name)) + fieldSize(len(m.Help)) + tagSize + protowire.SizeVarint(uint64(m.Type))
	samples := &w.samples[m.index]
	for i := range samples.values {
		valueSize := sampleSize
		if samples.histograms != nil {
			valueSize = histogramSize(samples.histograms[i])
		}
		size += fieldSize(metricSize(w, samples.labels(m, i), valueSize))
	}
	out = protowire.AppendVarint(out, uint64(size))
	out = appendString(appendString(out, familyName, m.Name), familyHelp, m.Help)
	return protowire.AppendVarint(protowire.AppendTag(out, familyType, protowire.VarintType), uint64(m.Type))
}

func (Protobuf) appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte {
	field := protowire.Number(metricGauge)
	if m.Type == dto.MetricType_COUNTER {
		field = metricCounter
	}
	return appendFloat(startMetric(out, w, labels, field, sampleSize), sampleValue, value)
}

func (Protobuf) appendHistogram(out []byte, w *Writer, m *Metric, labels []pairID, h Histogram) []byte {
	out = startMetric(out, w, labels, metricHistogram, histogramSize(h))
	out = appendFloat(appendCount(out, histogramCount, h.Count), histogramSum, h.Sum)
	for i, count := range h.Buckets {
		out = appendLength(out, histogramBucket, countAndFloatSize(count))
		out = appendFloat(appendCount(out, bucketCount, count), bucketBound, m.bounds[i])
	}
	return out
}

// startMetric writes a Metric up to the content of the field that holds its value.
func startMetric(out []byte, w *Writer, labels []pairID, valueField protowire.Number, valueSize int) []byte {
	out = appendLength(out, familyMetric, metricSize(w, labels, valueSize))
	for _, id := range labels {
		out = append(out, w.encoded(id)...)
	}
	return appendLength(out, valueField, valueSize)
}

func histogramSize(h Histogram) int {
	size := countAndFloatSize(h.Count)
	for _, count := range h.Buckets {
		size += fieldSize(countAndFloatSize(count))
	}
	return size
}

func countAndFloatSize(count uint64) int { return tagSize + protowire.SizeVarint(count) + sampleSize }

func metricSize(w *Writer, labels []pairID, valueSize int) int {
	size := fieldSize(valueSize)
	for _, id := range labels {
		size += len(w.encoded(id))
	}
	return size
}

// fieldSize returns the size of a string or message field with content of a size.
func fieldSize(content int) int { return tagSize + protowire.SizeBytes(content) }

func appendLength(out []byte, field protowire.Number, length int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.BytesType), uint64(length))
}

func appendCount(out []byte, field protowire.Number, count uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), count)
}

func appendFloat(out []byte, field protowire.Number, value float64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(out, field, protowire.Fixed64Type), math.Float64bits(value))
}

func appendString(out []byte, field protowire.Number, text string) []byte {
	return append(appendLength(out, field, len(text)), text...)
}

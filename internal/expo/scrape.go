package expo

import (
	"io"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Scrape is the samples that one function writes. It is a prometheus.Collector.
// A registry costs some 20 allocations a series, which Encode spares.
type Scrape struct {
	catalog *Catalog
	fill    func(*Writer)
}

// Scrape returns a Scrape that calls fill each time that it is collected or encoded.
func (c *Catalog) Scrape(fill func(*Writer)) Scrape { return Scrape{c, fill} }

// Describe implements prometheus.Collector.
func (s Scrape) Describe(descs chan<- *prometheus.Desc) {
	for _, m := range s.catalog.metrics {
		descs <- m.desc
	}
}

// Collect implements prometheus.Collector.
func (s Scrape) Collect(metrics chan<- prometheus.Metric) {
	w := s.collect(bareValues{})
	defer w.release()
	var labels []string
	for _, m := range s.catalog.metrics {
		holder := w.holderOf(m)
		kind, samples := prometheus.GaugeValue, &holder.samples[m.index]
		if m.Type == dto.MetricType_COUNTER {
			kind = prometheus.CounterValue
		}
		for i, value := range samples.values {
			labels = labels[:0]
			for _, id := range samples.labels(m, i) {
				labels = append(labels, string(holder.encoded(id)))
			}
			var metric prometheus.Metric
			if samples.histograms != nil {
				metric = constHistogram(m, samples.histograms[i], labels)
			} else {
				metric = prometheus.MustNewConstMetric(m.desc, kind, value, labels...)
			}
			if m.subject.sparse {
				metric = sparseMetric{metric}
			}
			metrics <- metric
		}
	}
}

func constHistogram(m *Metric, h Histogram, labels []string) prometheus.Metric {
	buckets := make(map[float64]uint64, len(m.bounds))
	for i, bound := range m.bounds {
		buckets[bound] = h.Buckets[i]
	}
	return prometheus.MustNewConstHistogram(m.desc, h.Count, h.Sum, buckets, labels...)
}

// bareValues is for a registry, which encodes by itself.
type bareValues struct{}

func (bareValues) appendPair(out []byte, _, value string) []byte { return append(out, value...) }

// sparseMetric leaves out the labels that have no value.
type sparseMetric struct{ prometheus.Metric }

func (m sparseMetric) Write(out *dto.Metric) error {
	err := m.Metric.Write(out)
	out.Label = slices.DeleteFunc(slices.Clone(out.Label), func(p *dto.LabelPair) bool { return p.GetValue() == "" })
	return err
}

// EncodeFamilies writes what a registry has gathered.
func EncodeFamilies(w io.Writer, format expfmt.Format, families []*dto.MetricFamily) error {
	encoder := expfmt.NewEncoder(w, format)
	for _, family := range families {
		if err := encoder.Encode(family); err != nil {
			return err
		}
	}
	return nil
}

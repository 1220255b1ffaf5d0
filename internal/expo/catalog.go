// Package expo declares metrics, and gives their samples two outputs: a
// prometheus.Collector, and a fast writer of the text and protobuf formats.
package expo

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Catalog holds declarations. It is filled once, before the first scrape.
type Catalog struct {
	prefix  string
	metrics []*Metric
	byName  []*Metric
	labels  []string // every label name; a labelID is an index into it

	// spare is the last scrape's writer. A sync.Pool would keep one for each CPU.
	spare atomic.Pointer[Writer]
}

type labelID int

// NewCatalog returns a Catalog whose metrics' names start with prefix.
func NewCatalog(prefix string) *Catalog { return &Catalog{prefix: prefix} }

// Metrics returns the declarations in the order in which they were made.
func (c *Catalog) Metrics() []*Metric { return c.metrics }

// Subject is a kind of object, such as a host, and the labels that name one.
type Subject struct {
	catalog *Catalog
	labels  []labelID
	sparse  bool
}

// Metric is the declaration of one family.
type Metric struct {
	Name, Help string
	Type       dto.MetricType
	Labels     []string // the subject's, then its own

	bounds  []float64 // of a histogram's buckets, without +Inf
	index   int       // in the catalog
	subject *Subject
	labels  []labelID
	places  []int // where each label goes when they are sorted by name
	desc    *prometheus.Desc
}

// Subject declares a kind of object.
func (c *Catalog) Subject(labels ...string) *Subject {
	return &Subject{catalog: c, labels: c.intern(labels)}
}

// Sparse makes the subject's series leave out the labels that have no value.
func (s *Subject) Sparse() *Subject {
	s.sparse = true
	return s
}

func (c *Catalog) intern(names []string) []labelID {
	labels := make([]labelID, len(names))
	for i, name := range names {
		if !slices.Contains(c.labels, name) {
			c.labels = append(c.labels, name)
		}
		labels[i] = labelID(slices.Index(c.labels, name))
	}
	return labels
}

// Gauge declares a gauge with the subject's labels and those given.
func (s *Subject) Gauge(name, help string, labels ...string) *Metric {
	return s.declare(dto.MetricType_GAUGE, name, help, labels)
}

// Counter declares a counter with the subject's labels and those given.
func (s *Subject) Counter(name, help string, labels ...string) *Metric {
	return s.declare(dto.MetricType_COUNTER, name, help, labels)
}

// Histogram declares a histogram with the subject's labels. Bounds are its buckets' upper ends, from the lowest, without +Inf.
func (s *Subject) Histogram(name, help string, bounds []float64) *Metric {
	m := s.declare(dto.MetricType_HISTOGRAM, name, help, nil)
	m.bounds = bounds
	return m
}

func (s *Subject) declare(kind dto.MetricType, name, help string, labels []string) *Metric {
	c := s.catalog
	m := &Metric{Name: c.prefix + name, Help: help, Type: kind, index: len(c.metrics), subject: s, labels: slices.Concat(s.labels, c.intern(labels))}
	for _, l := range m.labels {
		m.Labels = append(m.Labels, c.labels[l])
	}
	sorted := slices.Sorted(slices.Values(m.Labels))
	for _, name := range m.Labels {
		m.places = append(m.places, slices.Index(sorted, name))
	}
	m.desc = prometheus.NewDesc(m.Name, help, sorted, nil)
	i, _ := slices.BinarySearchFunc(c.byName, m, func(a, b *Metric) int { return cmp.Compare(a.Name, b.Name) })
	c.metrics, c.byName = append(c.metrics, m), slices.Insert(c.byName, i, m)
	return m
}

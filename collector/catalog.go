package collector

import (
	"slices"
	"sync/atomic"

	dto "github.com/prometheus/client_model/go"
)

// catalog holds declarations. It is filled once, before the first scrape.
type catalog struct {
	prefix  string
	metrics []*metric
	labels  []string // every label name; a label is an index into it

	// spare is the last scrape's writer. A sync.Pool would keep one for each CPU.
	spare atomic.Pointer[writer]
}

type labelID int

// subject is a kind of object, such as a host, and the labels that name one.
type subject struct {
	catalog *catalog
	labels  []labelID
}

// metric is the declaration of one family.
type metric struct {
	index      int // in the catalog
	name, help string
	kind       dto.MetricType
	subject    *subject
	labels     []labelID // the subject's, then its own
	places     []int     // where each of them goes when they are sorted by name
	sparse     bool      // labels with no value are left out
}

func (c *catalog) subject(labels ...string) *subject {
	return &subject{catalog: c, labels: c.intern(labels)}
}

func (c *catalog) intern(names []string) []labelID {
	labels := make([]labelID, len(names))
	for i, name := range names {
		if !slices.Contains(c.labels, name) {
			c.labels = append(c.labels, name)
		}
		labels[i] = labelID(slices.Index(c.labels, name))
	}
	return labels
}

func (s *subject) gauge(name, help string, labels ...string) *metric {
	return s.declare(dto.MetricType_GAUGE, name, help, labels)
}

func (s *subject) counter(name, help string, labels ...string) *metric {
	return s.declare(dto.MetricType_COUNTER, name, help, labels)
}

func (s *subject) declare(kind dto.MetricType, name, help string, labels []string) *metric {
	c := s.catalog
	m := &metric{index: len(c.metrics), name: c.prefix + name, help: help, kind: kind, subject: s, labels: slices.Concat(s.labels, c.intern(labels))}
	m.places = make([]int, len(m.labels))
	for i, l := range m.labels {
		for _, other := range m.labels {
			if c.labels[other] < c.labels[l] {
				m.places[i]++
			}
		}
	}
	c.metrics = append(c.metrics, m)
	return m
}

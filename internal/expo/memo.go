package expo

import (
	"slices"
	"sync/atomic"
)

// Memo writes some families, and keeps their samples for as long as its inputs stay the same.
// Nothing else may write those families. It is safe for concurrent use.
type Memo[T comparable] struct {
	write func(*Writer, T)
	spare atomic.Pointer[memoized[T]] // nil while a scrape has it
}

// memoized is inputs and their samples.
type memoized[T comparable] struct {
	inputs []T
	writer *Writer
}

// loan is the samples of a Memo, while a scrape has them.
type loan struct {
	writer   *Writer
	giveBack func()
}

// NewMemo returns a Memo that calls write for each input. What that writes
// must follow from the input alone, and what an input points to must never change.
func NewMemo[T comparable](write func(*Writer, T)) *Memo[T] { return &Memo[T]{write: write} }

// Fill adds the samples of the inputs, which it keeps. Call it at most once in a scrape.
func (m *Memo[T]) Fill(w *Writer, inputs []T) {
	kept := m.spare.Swap(nil)
	if kept == nil {
		kept = &memoized[T]{writer: w.catalog.newWriter()}
	}
	if kept.writer.encoding == w.encoding && slices.Equal(kept.inputs, inputs) {
		for i := range kept.writer.samples {
			kept.writer.samples[i].changed = false
		}
	} else {
		kept.inputs = inputs
		kept.writer.refill(w.encoding, func(own *Writer) {
			for _, input := range inputs {
				m.write(own, input)
			}
		})
	}
	w.loans = append(w.loans, loan{kept.writer, func() { m.spare.Store(kept) }})
}

// holderOf returns the writer that has the samples of a family: that of a Memo, or else w.
func (w *Writer) holderOf(m *Metric) *Writer {
	for _, l := range w.loans {
		if len(l.writer.samples[m.index].values) > 0 {
			return l.writer
		}
	}
	return w
}

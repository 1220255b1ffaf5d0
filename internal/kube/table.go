package kube

import (
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sink takes the objects of one kind. One goroutine at a time may feed it.
type sink interface {
	// begin starts a list, which no snapshot sees until commit.
	begin()
	commit()
	// put adds an object to the list or, outside one, to the store. A bad
	// object also takes its earlier version with it.
	put(object) (*metav1.ObjectMeta, error)
	remove(key)
	// clear forgets everything, so that the next list is a first one again.
	clear()
}

// table is the sink that keeps records of type R.
type table[R any] struct {
	mu *sync.Mutex // the store's
	// reduce returns nil for an object that is not to be kept.
	reduce func(object) (*metav1.ObjectMeta, *R, error)
	// changed is told of each change, with nil for no record. Baseline is true
	// in the first list. It may complete after, which no snapshot has yet.
	changed func(before, after *R, baseline bool)

	records map[key]*R // nil until the first list
	listing map[key]*R
}

func (t *table[R]) begin() { t.listing = map[key]*R{} }

func (t *table[R]) commit() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(t.listing)
}

func (t *table[R]) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(nil)
}

func (t *table[R]) replace(records map[key]*R) {
	old := t.records
	t.records, t.listing = records, nil
	// Additions come first, so that a set whose servers were all replaced lives on.
	for k, after := range records {
		t.changed(old[k], after, old == nil)
	}
	for k, before := range old {
		if records[k] == nil {
			t.changed(before, nil, false)
		}
	}
}

func (t *table[R]) put(o object) (*metav1.ObjectMeta, error) {
	meta, record, err := t.reduce(o)
	switch {
	case err != nil:
		meta, record = o.meta(), nil
	case meta.Name == "":
		record, err = nil, errors.New("it has no name")
	}
	t.set(key{shared(meta.Namespace), meta.Name}, record)
	return meta, err
}

func (t *table[R]) remove(k key) { t.set(k, nil) }

func (t *table[R]) set(k key, after *R) {
	if t.listing != nil {
		assign(t.listing, k, after)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if before := t.records[k]; before != nil || after != nil {
		assign(t.records, k, after)
		t.changed(before, after, false)
	}
}

func assign[R any](records map[key]*R, k key, record *R) {
	if record == nil {
		delete(records, k)
		return
	}
	records[k] = record
}

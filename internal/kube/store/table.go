package store

import (
	"errors"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/label"
)

// Sink takes the objects of one kind. One goroutine at a time may feed it.
type Sink interface {
	// Begin starts a list, which no snapshot sees until Commit.
	Begin()
	Commit()
	// Put adds an object to the list or, outside one, to the store. A bad
	// object also takes its earlier version with it.
	Put(Object) (*metav1.ObjectMeta, error)
	Remove(Key)
	// NoteUnreadable says that the list lacks an item which may have been of this kind.
	NoteUnreadable()
	// Clear forgets everything, so that the next list is a first one again.
	Clear()

	// incomplete reports whether the store lacks an object that was skipped. The caller holds the store's lock.
	incomplete() bool
}

// table is the sink that keeps records of type R.
type table[R any] struct {
	mu *sync.Mutex // the store's
	// reduce returns nil for an object that is not to be kept.
	reduce func(Object) (*metav1.ObjectMeta, *R, error)
	// changed is told of each change, with nil for no record. Baseline is true
	// in the first list. It may complete after, which no snapshot has yet.
	changed func(before, after *R, baseline bool)
	// same, if set, reports whether a new record says nothing new. The old one then stays,
	// and so does all that was worked out from it.
	same func(before, after *R) bool

	records map[Key]*R // nil until the first list
	listing map[Key]*R

	// The objects that the records and the listing lack, because their latest version is bad.
	skipped, skippedInListing map[Key]bool
}

func (t *table[R]) Begin() {
	t.listing = map[Key]*R{}
	t.skippedInListing = map[Key]bool{}
}

func (t *table[R]) NoteUnreadable() { t.set(Key{}, nil, true) }

func (t *table[R]) incomplete() bool { return len(t.skipped) > 0 }

func (t *table[R]) Commit() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(t.listing, t.skippedInListing)
}

func (t *table[R]) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(nil, nil)
}

func (t *table[R]) replace(records map[Key]*R, skipped map[Key]bool) {
	old := t.records
	t.records, t.listing = records, nil
	t.skipped, t.skippedInListing = skipped, nil
	// Additions come first, so that a set whose servers were all replaced lives on.
	for k, after := range records {
		if t.isSame(old[k], after) {
			records[k] = old[k]
			continue
		}
		t.changed(old[k], after, old == nil)
	}
	for k, before := range old {
		if records[k] == nil {
			t.changed(before, nil, false)
		}
	}
}

func (t *table[R]) Put(o Object) (*metav1.ObjectMeta, error) {
	meta, record, err := t.reduce(o)
	switch {
	case err != nil:
		meta, record = o.Meta(), nil
	case meta.Name == "":
		record, err = nil, errors.New("it has no name")
	}
	t.set(Key{Namespace: label.Shared(meta.Namespace), Name: meta.Name}, record, err != nil)
	return meta, err
}

func (t *table[R]) Remove(k Key) { t.set(k, nil, false) }

func (t *table[R]) set(k Key, after *R, skipped bool) {
	if t.listing != nil {
		assign(t.listing, k, after)
		assign(t.skippedInListing, k, skipped)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	assign(t.skipped, k, skipped)
	if before := t.records[k]; !t.isSame(before, after) {
		assign(t.records, k, after)
		t.changed(before, after, false)
	}
}

func (t *table[R]) isSame(before, after *R) bool {
	if before == nil || after == nil {
		return before == after
	}
	return t.same != nil && t.same(before, after)
}

// equalRecords compares every field, so that none can be forgotten.
func equalRecords[R any](a, b *R) bool { return reflect.DeepEqual(a, b) }

// assign sets a key, or deletes it if the value is zero.
func assign[V comparable](values map[Key]V, k Key, value V) {
	var zero V
	if value == zero {
		delete(values, k)
		return
	}
	values[k] = value
}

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

	records records[R] // nil until the first list
	listing records[R]

	// The objects that the records and the listing lack, because their latest version is bad.
	skipped, skippedInListing map[Key]bool
}

func (t *table[R]) Begin() {
	t.listing = records[R]{}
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

func (t *table[R]) replace(listed records[R], skipped map[Key]bool) {
	old := t.records
	t.records, t.listing = listed, nil
	t.skipped, t.skippedInListing = skipped, nil
	// Additions come first, so that a set whose servers were all replaced lives on.
	for k, after := range listed.all {
		if before := old.get(k); t.isSame(before, after) {
			listed.set(k, before)
		} else {
			t.changed(before, after, old == nil)
		}
	}
	for k, before := range old.all {
		if listed.get(k) == nil {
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
		t.listing.set(k, after)
		mark(t.skippedInListing, k, skipped)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	mark(t.skipped, k, skipped)
	if before := t.records.get(k); !t.isSame(before, after) {
		t.records.set(k, after)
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

// mark adds a key to a set, or deletes it.
func mark(keys map[Key]bool, k Key, member bool) {
	if member {
		keys[k] = true
	} else {
		delete(keys, k)
	}
}

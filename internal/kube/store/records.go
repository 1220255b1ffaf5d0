package store

// records holds records by namespace and then by name. For 150,000 pods that takes half the memory of one map by Key.
type records[R any] map[string]map[string]*R

// get returns a record, or nil.
func (r records[R]) get(k Key) *R { return r[k.Namespace][k.Name] }

// set deletes the key if the record is nil.
func (r records[R]) set(k Key, record *R) {
	byName := r[k.Namespace]
	if record == nil {
		delete(byName, k.Name)
		if len(byName) == 0 {
			delete(r, k.Namespace)
		}
		return
	}
	if byName == nil {
		byName = map[string]*R{}
		r[k.Namespace] = byName
	}
	byName[k.Name] = record
}

// all yields the records in no order.
func (r records[R]) all(yield func(Key, *R) bool) {
	for namespace, byName := range r {
		for name, record := range byName {
			if !yield(Key{Namespace: namespace, Name: name}, record) {
				return
			}
		}
	}
}

// values is all without the keys.
func (r records[R]) values(yield func(*R) bool) {
	r.all(func(_ Key, record *R) bool { return yield(record) })
}

package api

import (
	"fmt"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// scope is the wanted rows of the cluster, of hosts or of guests.
type scope[O any] []*row[O]

func newScope[O any](r *reader, declarations []declaration[O]) scope[O] {
	var s scope[O]
	for _, d := range declarations {
		if row := d.row(); r.options.Wants(row.name) {
			row.kind = fmt.Sprint(row.name, len(r.rows))
			s = append(s, row)
			r.rows = append(r.rows, &row.rowHealth)
		}
	}
	return s
}

// object is the lookups of the cluster, a host or a guest. The reader's mu guards it.
type object[O any] struct {
	reader   *reader
	host     string // that answers for it; empty for any
	vmid     int
	booted   float64 // of a host, all of whose values a reboot can change
	revision uint64  // grows when its values have probably changed
	digest   digest  // of a guest's config, unless its last try failed or was for an earlier revision
	lookups  []lookup[O]
}

// changed makes all the object's lookups due.
func (o *object[O]) changed() {
	o.revision++
	o.digest = digest{}
}

func (s scope[O]) newObject(r *reader) *object[O] {
	o := &object[O]{reader: r, lookups: make([]lookup[O], len(s))}
	for i, row := range s {
		l := &o.lookups[i]
		l.row, l.object, l.value = row, o, row.newValue()
		l.job = poll.Job{Task: l, Kind: row.kind, Lane: row.lane, Timeout: row.timeout}
	}
	return o
}

// reset prepares the rows for a round of follow.
func (s scope[O]) reset(options proxmox.Options, minPeriod time.Duration) {
	for _, row := range s {
		row.count = [lookupStates]int{}
		row.period, row.lifetime = row.pace(options, minPeriod)
	}
}

// follow decides which lookups are wanted, now that the object is as in subject.
func (o *object[O]) follow(c *proxmox.Cluster, subject *O, online bool) {
	for i := range o.lookups {
		l := &o.lookups[i]
		l.wanted = online && (l.row.when == nil || l.row.when(c, subject))
		if l.wanted {
			l.row.count[l.state]++
		}
	}
}

// forget ends the lookups of an object that is gone.
func (o *object[O]) forget() {
	for i := range o.lookups {
		o.lookups[i].wanted = false
	}
}

// apply puts the values that stand into subject. A new object, which is nil, has none.
func (s scope[O]) apply(o *object[O], f *proxmox.Facts, subject *O, online bool, now time.Time) {
	for i, row := range s {
		if o != nil && o.lookups[i].stands(online, now) {
			o.lookups[i].value.apply(f, subject)
			row.shown++
			row.incomplete = row.incomplete || o.lookups[i].incomplete
			continue
		}
		pending := online && (o == nil || o.lookups[i].state == untried)
		if row.missing != nil {
			row.missing(subject, pending)
		}
		if o != nil && online && o.lookups[i].wanted && o.lookups[i].state == working {
			row.expired++
		}
	}
}

// offer yields the wanted lookups, and reports whether to go on.
func (o *object[O]) offer(rank func(*lookup[O]) int, yield func(poll.Offer) bool) bool {
	for i := range o.lookups {
		l := &o.lookups[i]
		if !l.wanted || l.confirmed() {
			continue
		}
		if !yield(poll.Offer{Job: &l.job, Target: o.host, Every: l.row.period, Revision: o.revision, Rank: rank(l)}) {
			return false
		}
	}
	return true
}

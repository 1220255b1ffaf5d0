package calendar

import "time"

// maxSteps is where Proxmox too gives up, as on the 30th of February.
const maxSteps = 1000

// Next returns the first run after a time, on a host in the zone, and reports
// whether there is one. A run in the hour that spring skips is left out. One in
// the hour that autumn repeats comes in its second pass: Proxmox takes either.
func (e *Event) Next(after time.Time, zone *time.Location) (time.Time, bool) {
	if e.utc {
		zone = time.UTC
	}
	// The search runs on the wall clock, written as if it were UTC.
	_, offset := after.Add(time.Second).In(zone).Zone()
	wall := time.Unix(after.Unix()+1+int64(offset), 0).UTC()
	for range maxSteps {
		later, possible := e.advance(wall)
		if !possible {
			break
		}
		if !later.Equal(wall) {
			wall = later
			continue
		}
		if run, exists := instant(wall, zone); exists {
			return run, true
		}
		wall = wall.Truncate(time.Minute).Add(time.Minute)
	}
	return time.Time{}, false
}

// advance returns wall if it matches, and else the next time that is worth a look.
func (e *Event) advance(wall time.Time) (later time.Time, possible bool) {
	y, m, d := wall.Date()
	h, mins, s := wall.Clock()
	t := [units]int{y, int(m), d, h, mins, s}
	for unit, f := range e.fields {
		if unit == hour && !e.weekdays[wall.Weekday()] {
			return startOf(t, day, d+1), true
		}
		switch value, found := f.from(t[unit]); {
		case found && value != t[unit]:
			// The value can overflow its unit. Proxmox carries it over, so that
			// */7:00 goes from 21:00 to 04:00, and then runs at 07:00, not at midnight.
			return startOf(t, unit, value), true
		case !found && unit == year:
			return wall, false
		case !found:
			return startOf(t, unit-1, t[unit-1]+1), true
		}
	}
	return wall, true
}

// from returns the field's first value that is not below v.
func (f field) from(v int) (value int, found bool) {
	if len(f) == 0 {
		return v, true
	}
	for _, s := range f {
		n := s.first + (max(v-s.first, 0)+s.step-1)/s.step*s.step
		if n <= s.last && (!found || n < value) {
			value, found = n, true
		}
	}
	return value, found
}

// startOf gives a unit of t a value, and resets the smaller ones.
func startOf(t [units]int, unit, value int) time.Time {
	t[unit] = value
	for smaller := unit + 1; smaller < units; smaller++ {
		t[smaller], _ = bounds(smaller)
	}
	return time.Date(t[year], time.Month(t[month]), t[day], t[hour], t[minute], t[second], 0, time.UTC)
}

// instant returns the last moment at which the zone's clocks show wall. For a
// time that is skipped or repeated, time.Date promises no particular one.
func instant(wall time.Time, zone *time.Location) (time.Time, bool) {
	for _, nearby := range []time.Duration{24 * time.Hour, -24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset {
			return t, true
		}
	}
	return time.Time{}, false
}

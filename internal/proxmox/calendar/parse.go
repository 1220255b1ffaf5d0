// Package calendar reads the schedules of Proxmox's jobs, and says when they run.
//
// A schedule is "[weekdays] [[year-]month-day] [[hour:]minute[:second]] [UTC]",
// or a word such as daily. It resembles systemd's calendar events, but a lone
// number is a minute.
package calendar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxLength is twice what Proxmox accepts.
const maxLength = 256

// Event is a parsed schedule.
type Event struct {
	utc      bool
	weekdays [7]bool // by time.Weekday
	fields   [units]field
}

// The units of a time, from the largest.
const (
	year = iota
	month
	day
	hour
	minute
	second
	units
)

// bounds returns where a unit starts, and the largest number that a schedule may give it.
func bounds(unit int) (first, last int) {
	return [units]int{month: 1, day: 1}[unit], [units]int{2199, 12, 31, 23, 59, 59}[unit]
}

// field is the values that a unit may have. An empty one allows all.
type field []span

// span is every step-th value from first to last.
type span struct{ first, last, step int }

// expand spells out the schedules that are one word.
func expand(text string) string {
	switch text {
	case "minutely":
		return "*:*"
	case "hourly":
		return "*:0"
	case "daily":
		return "0:0"
	case "weekly":
		return "mon"
	case "monthly":
		return "*-1"
	case "quarterly":
		return "1,4,7,10-1"
	case "semiannually", "semi-annually":
		return "1,7-1"
	case "yearly", "annually":
		return "1-1"
	}
	return text
}

// Parse reads a schedule.
func Parse(schedule string) (*Event, error) {
	if len(schedule) > maxLength {
		return nil, fmt.Errorf("the schedule is longer than %d characters", maxLength)
	}
	e := &Event{}
	if err := e.parse(schedule); err != nil {
		return nil, fmt.Errorf("cannot read the schedule %q: %w", schedule, err)
	}
	return e, nil
}

func (e *Event) parse(text string) error {
	text, e.utc = strings.CutSuffix(strings.TrimSpace(text), "UTC")
	text = expand(strings.TrimSpace(text))
	if text == "" {
		return errors.New("it is empty")
	}
	// The weekdays need no space after them.
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,.")
	if err := e.parseWeekdays(strings.TrimSuffix(text, rest)); err != nil {
		return err
	}
	words := strings.Fields(rest)
	if len(words) > 0 && strings.Contains(words[0], "-") {
		if err := e.parseDate(words[0]); err != nil {
			return err
		}
		words = words[1:]
	}
	switch len(words) {
	case 0:
		return e.parseTime("0:0")
	case 1:
		return e.parseTime(words[0])
	}
	return fmt.Errorf("%q follows the time", words[1])
}

func (e *Event) parseWeekdays(list string) error {
	if list == "" {
		list = "mon..sun"
	}
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "..")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return fmt.Errorf("%q is no weekday", item)
		}
		for d := first; d != last; d = (d + 1) % 7 {
			e.weekdays[d] = true
		}
		e.weekdays[last] = true
	}
	return nil
}

// weekday returns -1 for a name that is none.
func weekday(name string) time.Weekday {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if strings.EqualFold(name, d.String()) || strings.EqualFold(name, d.String()[:3]) {
			return d
		}
	}
	return -1
}

func (e *Event) parseDate(text string) error {
	lists := strings.Split(text, "-")
	if len(lists) == 2 {
		lists = slices.Insert(lists, 0, "*")
	}
	return e.parseFields(year, lists)
}

func (e *Event) parseTime(text string) error {
	lists := strings.Split(text, ":")
	switch len(lists) {
	case 1:
		return e.parseFields(hour, []string{"*", lists[0], "0"})
	case 2:
		// What cannot be an hour is a minute, so 24:00 is 24 minutes past each hour.
		if _, err := parseField(hour, lists[0]); err != nil {
			return e.parseFields(hour, []string{"*", lists[0], lists[1]})
		}
		lists = append(lists, "0")
	}
	return e.parseFields(hour, lists)
}

// parseFields reads the three units of a date or of a time.
func (e *Event) parseFields(firstUnit int, lists []string) error {
	if len(lists) != 3 {
		return errors.New("a date or a time has at most three numbers")
	}
	for i, list := range lists {
		f, err := parseField(firstUnit+i, list)
		if err != nil {
			return err
		}
		e.fields[firstUnit+i] = f
	}
	return nil
}

func parseField(unit int, list string) (field, error) {
	if list == "*" {
		return nil, nil
	}
	first, last := bounds(unit)
	if step, ok := strings.CutPrefix(list, "*/"); ok {
		n, ok := number(step, last)
		if !ok || n == 0 {
			return nil, fmt.Errorf("%q wants a step from 1 to %d", list, last)
		}
		return field{{first, math.MaxInt, n}}, nil
	}
	var f field
	for item := range strings.SplitSeq(list, ",") {
		s, ok := parseSpan(item, last)
		if !ok {
			return nil, fmt.Errorf("%q is not N, N..M, N/STEP or N..M/STEP with numbers up to %d", item, last)
		}
		f = append(f, s)
	}
	return f, nil
}

func parseSpan(item string, limit int) (span, bool) {
	item, stepText, repeats := strings.Cut(item, "/")
	from, to, isRange := strings.Cut(item, "..")
	first, firstOK := number(from, limit)
	last, lastOK := number(to, limit)
	step, stepOK := number(stepText, limit)
	valid := firstOK && (!isRange || lastOK && first <= last) && (!repeats || stepOK)
	switch {
	case repeats && step == 0, !repeats && !isRange:
		last = first
	case !isRange:
		last = math.MaxInt
	}
	return span{first, last, max(step, 1)}, valid
}

func number(text string, limit int) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return int(n), err == nil && int(n) <= limit
}

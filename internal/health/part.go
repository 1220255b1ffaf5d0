package health

import (
	"slices"
	"time"
)

// Spec declares a part.
type Spec struct {
	Name string
	// An optional part is skipped, not down, if the account may not read it or the
	// source lacks it. Every part that came after the first release is optional,
	// so that an upgrade turns nobody red.
	Optional bool
}

// Part is the health of one thing that is read from a source and can fail alone.
type Part struct {
	Name        string
	Up          bool
	LastSuccess time.Time         // zero if there was none
	Failure     *Error            // why it is down; nil if it is up or has not been tried yet
	Errors      map[Reason]uint64 // failures since the start
	// Incomplete says that what is shown of the part lacks a line or an object that could not be parsed.
	Incomplete bool
}

// Parts are the parts of one source. A part that is not installed or is skipped
// is left out, and so is an optional one that has not been tried yet.
type Parts []Part

// Down reports whether any of the named parts is there and not up.
func (ps Parts) Down(names ...string) bool {
	return slices.ContainsFunc(ps, func(p Part) bool { return !p.Up && slices.Contains(names, p.Name) })
}

// Failure returns why the named part is down, or nil.
func (ps Parts) Failure(name string) *Error {
	for _, p := range ps {
		if p.Name == name {
			return p.Failure
		}
	}
	return nil
}

// Failed marks every part as down for one cause, and returns ps.
func (ps Parts) Failed(cause *Error) Parts {
	for i := range ps {
		ps[i].Up, ps[i].Failure = false, cause
	}
	return ps
}

// Progress says how far a source has come since it started.
type Progress struct {
	Tried   bool // its first read has ended, well or badly
	Pending int  // lookups that have not been tried once
}

// Loaded reports whether everything has been tried once.
func (p Progress) Loaded() bool { return p.Tried && p.Pending == 0 }

// SkippedPart is an optional part that is not read.
type SkippedPart struct {
	Name   string
	Denied *Error // nil if the source or its reader lacks the part
}

// Reason returns the label value: permission or unsupported.
func (p SkippedPart) Reason() string {
	if p.Denied != nil {
		return string(Permission)
	}
	return "unsupported"
}

// SkippedParts are those of one source.
type SkippedParts []SkippedPart

// Has reports whether the named part is skipped.
func (ps SkippedParts) Has(name string) bool {
	return slices.ContainsFunc(ps, func(p SkippedPart) bool { return p.Name == name })
}

// Unsupported reports whether the named part is skipped because the source lacks it.
func (ps SkippedParts) Unsupported(name string) bool {
	return slices.ContainsFunc(ps, func(p SkippedPart) bool { return p.Name == name && p.Denied == nil })
}

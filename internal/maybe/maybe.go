// Package maybe holds values that may be unknown. The zero value is unknown,
// and arithmetic on an unknown gives an unknown, so a reading that is missing
// cannot turn into a 0 on its way to a metric.
package maybe

import (
	"encoding/json"
	"math"
	"time"
)

// Float is a finite number, or unknown.
// It is as small as a float64, since each guest has dozens.
type Float struct {
	inverted uint64 // the number's bits, inverted so that the zero value stands for a NaN
}

// Of returns v, or unknown if v is not finite.
func Of(v float64) Float {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return Float{}
	}
	return Float{^math.Float64bits(v)}
}

// Known reports whether f is a number.
func (f Float) Known() bool { return f != Float{} }

// Value returns the number, or 0 if it is unknown.
func (f Float) Value() float64 {
	if !f.Known() {
		return 0
	}
	return math.Float64frombits(^f.inverted)
}

// Equal reports whether f and g are the same number, or both unknown.
func (f Float) Equal(g Float) bool { return f.Known() == g.Known() && f.Value() == g.Value() }

// Unix returns t in seconds since the epoch. The zero time is unknown.
func Unix(t time.Time) Float {
	return Of(float64(t.UnixMilli()) / 1000).If(!t.IsZero())
}

// If returns f if ok, and unknown otherwise.
func (f Float) If(ok bool) Float {
	if !ok {
		return Float{}
	}
	return f
}

// Or returns f, or fallback if f is unknown.
func (f Float) Or(fallback Float) Float {
	if f.Known() {
		return f
	}
	return fallback
}

// NonZero returns f, or unknown if f is 0.
func (f Float) NonZero() Float { return f.If(f.Value() != 0) }

// Add returns f + g.
func (f Float) Add(g Float) Float { return Of(f.Value() + g.Value()).If(f.Known() && g.Known()) }

// Sub returns f - g.
func (f Float) Sub(g Float) Float { return Of(f.Value() - g.Value()).If(f.Known() && g.Known()) }

// Mul returns f * g.
func (f Float) Mul(g Float) Float { return Of(f.Value() * g.Value()).If(f.Known() && g.Known()) }

// Div returns f / g, which is unknown if g is 0.
func (f Float) Div(g Float) Float { return Of(f.Value() / g.Value()).If(f.Known() && g.Known()) }

// MarshalJSON writes unknown as null.
func (f Float) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(f.Value())
}

// Bool is yes, no or unknown.
type Bool uint8

// The values of a Bool.
const (
	Unknown Bool = iota
	No
	Yes
)

// Is returns Yes or No.
func Is(b bool) Bool {
	if b {
		return Yes
	}
	return No
}

// Float returns 1, 0 or unknown.
func (b Bool) Float() Float {
	if b == Yes {
		return Of(1)
	}
	return Of(0).If(b == No)
}

// MarshalJSON writes unknown as null.
func (b Bool) MarshalJSON() ([]byte, error) {
	if b == Unknown {
		return []byte("null"), nil
	}
	return json.Marshal(b == Yes)
}

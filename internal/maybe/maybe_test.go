package maybe_test

import (
	"math"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func TestEveryFiniteNumberIsKeptExactly(t *testing.T) {
	for _, v := range []float64{0, math.Copysign(0, -1), 1, -1, 0.1, math.SmallestNonzeroFloat64, math.MaxFloat64, -math.MaxFloat64} {
		if f := maybe.Of(v); !f.Known() || math.Float64bits(f.Value()) != math.Float64bits(v) {
			t.Errorf("Of(%v) gives %v, known: %v", v, f.Value(), f.Known())
		}
	}
}

func TestUnknownReadsAsZero(t *testing.T) {
	one := maybe.Of(1)
	for name, f := range map[string]maybe.Float{
		"the zero value":        {},
		"NaN":                   maybe.Of(math.NaN()),
		"infinity":              maybe.Of(math.Inf(-1)),
		"a division by zero":    one.Div(maybe.Of(0)),
		"a sum with an unknown": one.Add(maybe.Float{}),
	} {
		if f.Known() || f.Value() != 0 {
			t.Errorf("%s gives %v, known: %v", name, f.Value(), f.Known())
		}
	}
}

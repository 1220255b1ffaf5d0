package words

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func TestCoresInUseAreNeverRoundedToNone(t *testing.T) {
	for used, want := range map[float64]string{0: "0 cores", 0.002: "<0.01 cores", 0.01: "0.01 cores", 1: "1 core"} {
		if got := Cores(maybe.Of(used)); got != want {
			t.Errorf("%v: got %q, want %q", used, got, want)
		}
	}
}

package words

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// Cores writes CPU usage, which is too unsteady to deserve the places of a request.
func Cores(used maybe.Float) string {
	if used.Value() > 0 && used.Value() < 0.005 {
		return "<0.01 cores"
	}
	places := 1
	if used.Value() < 1 {
		places = 2
	}
	if text := Decimal(used.Value(), places); used.Known() && text != "1" {
		return text + " cores"
	}
	return Quantity(maybe.Of(1).If(used.Known()), Core)
}

// Bandwidth writes bytes a second, or "unknown".
func Bandwidth(rate maybe.Float) string {
	if !rate.Known() {
		return "unknown"
	}
	return Quantity(rate, Byte) + "/s"
}

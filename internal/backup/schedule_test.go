package backup

import (
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

// On 25 October 2026, Berlin's clocks show 02:15 at 00:15 and at 01:15 UTC.
func TestOneGuestDoesNotShiftAnotherInTheRepeatedHour(t *testing.T) {
	event, err := calendar.Parse("02:15")
	if err != nil {
		t.Fatal(err)
	}
	utc := func(day, hour, minute int) int64 {
		return time.Date(2026, 10, day, hour, minute, 0, 0, time.UTC).Unix()
	}
	runs, berlin := nextRuns{}, calendar.Zone("Europe/Berlin", 0)
	for _, guest := range []struct{ backedUp, due int64 }{
		{utc(24, 0, 16), utc(25, 1, 15)},
		{utc(25, 0, 16), utc(26, 1, 15)}, // in the first pass
		{utc(25, 1, 5), utc(25, 1, 15)},
		{utc(25, 1, 16), utc(26, 1, 15)},
	} {
		if got := int64(runs.after(guest.backedUp, event, berlin).Value()); got != guest.due {
			t.Errorf("after %v, the next is due at %v, want %v", guest.backedUp, got, guest.due)
		}
	}
}

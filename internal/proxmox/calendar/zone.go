package calendar

import (
	"time"
	_ "time/tzdata" // the container image has no zone files
)

// Zone returns a host's time zone, given its name and its present offset from
// UTC in seconds. The offset stands in for a name that is not known.
func Zone(name string, offset int) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return time.FixedZone("", offset)
	}
	return zone
}

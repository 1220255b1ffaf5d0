package proxmox

import "time"

// Supplement gives a folder a part that its files lack, as the demo's needs.
type Supplement struct {
	Part string
	Add  func(f *Facts, now time.Time)
}

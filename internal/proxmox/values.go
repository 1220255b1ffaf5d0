package proxmox

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// ParseBool reads a boolean as Proxmox's config files spell it.
func ParseBool(value string) bool {
	switch strings.ToLower(value) {
	case "1", "on", "yes", "true":
		return true
	}
	return false
}

// ParseList reads a list as Proxmox spells it, and returns it sorted and
// without repeats.
func ParseList(value string) []string {
	items := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	slices.Sort(items)
	return slices.Compact(items)
}

// ParseVMID reads a VMID, and reports whether value is one.
func ParseVMID(value string) (int, bool) {
	vmid, err := strconv.ParseUint(value, 10, 31)
	return int(vmid), err == nil && vmid > 0
}

// ParseNumber reads a number. Anything else is unknown.
func ParseNumber(value string) maybe.Float {
	v, err := strconv.ParseFloat(value, 64)
	return maybe.Of(v).If(err == nil)
}

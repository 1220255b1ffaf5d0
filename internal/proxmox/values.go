package proxmox

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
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
	items := strings.FieldsFunc(value, isListSeparator)
	slices.Sort(items)
	return slices.Compact(items)
}

func isListSeparator(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }

// ParseVMID reads a VMID, and reports whether value is one.
func ParseVMID(value string) (int, bool) {
	vmid, err := strconv.ParseUint(value, 10, 31)
	return int(vmid), err == nil && vmid > 0
}

// ParseNumber reads a number. Anything else is unknown.
func ParseNumber(value string) maybe.Float {
	if whole, ok := loose.ParseWhole(value); ok {
		return maybe.Of(whole)
	}
	v, err := strconv.ParseFloat(value, 64)
	return maybe.Of(v).If(err == nil)
}

// property returns one value of a list such as "uuid=...,base64=1".
func property(list, key string) string {
	for item := range strings.SplitSeq(list, ",") {
		if k, v, _ := strings.Cut(item, "="); strings.TrimSpace(k) == key {
			return strings.TrimSpace(v)
		}
	}
	return ""
}

// mainProperty is property for the one value that a list may give without its key.
func mainProperty(list, key string) string {
	for item := range strings.SplitSeq(list, ",") {
		if item != "" && !strings.Contains(item, "=") {
			return strings.TrimSpace(item)
		}
	}
	return property(list, key)
}

func boolProperty(list, key string, fallback bool) bool {
	if value := property(list, key); value != "" {
		return ParseBool(value)
	}
	return fallback
}

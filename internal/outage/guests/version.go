package guests

import "fmt"

type version struct{ major, minor int }

// parseVersion reads the start of a version such as 9.1.4 or 10.0+pve1.
func parseVersion(text string) (version, bool) {
	var v version
	_, err := fmt.Sscanf(text, "%d.%d", &v.major, &v.minor)
	return v, err == nil
}

func (v version) before(major, minor int) bool {
	return v.major < major || v.major == major && v.minor < minor
}

// findVersion returns the host's release of Proxmox VE, and whether it is known.
func (h *host) findVersion() (version, bool) {
	if h.Version == nil {
		return version{}, false
	}
	return parseVersion(h.Version.Version)
}

// olderThan reports whether the host is known to be on an older release, and so perhaps an older QEMU.
func (h *host) olderThan(other *host) bool {
	own, known := h.version()
	v, _ := other.version()
	return known && own.before(v.major, v.minor)
}

package guests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func (m *move) checkDevices() *obstacle {
	config := m.guest.Config
	for _, d := range config.Devices {
		check := m.checkRawDevice
		if d.Mapping != "" {
			check = m.checkMappedDevice
		}
		if b := check(d); b != nil {
			return b
		}
	}
	if m.method != live || !config.VNCClipboard {
		return nil
	}
	// A machine without a version has the one of the QEMU that started it, which we cannot see.
	if v, ok := parseVersion(config.Machine[strings.LastIndex(config.Machine, "-")+1:]); !ok || v.before(10, 1) {
		return blocked(Device, "Turn that clipboard off, or set a machine version of 10.1 or later, and restart the VM.",
			"its VNC clipboard cannot migrate live")
	}
	return nil
}

func (m *move) checkRawDevice(d proxmox.Device) *obstacle {
	switch {
	case d.Kind == proxmox.DeviceNode, d.Kind == proxmox.EncryptedMemory && m.method != live:
		m.doubt(Devices) // Proxmox does not look, and the start fails if the target lacks it
	case d.Kind == proxmox.EncryptedMemory:
		return blocked(Device, "Shut it down, and migrate it offline.", "its memory is encrypted (%s)", d.Key)
	case m.method != recovery || d.Kind == proxmox.PCI:
		// --force gets past Proxmox's check, but brings no device along.
		return blocked(Device, "Remove the device from it.", "it uses the host's %s", describe(d))
	case d.Kind != proxmox.SharedMemory:
		m.doubt(Devices)
	}
	return nil
}

func (m *move) checkMappedDevice(d proxmox.Device) *obstacle {
	mapping, known := m.cluster.pve.Mappings[proxmox.MappingID{Kind: d.Kind, Name: d.Mapping}]
	switch {
	case m.method == live && (d.Kind != proxmox.PCI || known && !mapping.Live):
		return blocked(Device, "Remove the device from it, or shut it down and migrate it offline.", "its %s cannot migrate live", describe(d))
	case !known:
		return unknown("the mapping %s of its %s has not been read", d.Mapping, describe(d))
	case !slices.Contains(mapping.Hosts, m.to.Name):
		return blocked(Device, fmt.Sprintf("Add that host to the mapping %s.", d.Mapping), "its %s is not mapped on %s", describe(d), m.to.Name)
	case d.Kind == proxmox.PCI:
		m.doubt(Devices) // another guest may hold it
	}
	return nil
}

func describe(d proxmox.Device) string {
	switch d.Kind {
	case proxmox.PCI, proxmox.USB:
		return strings.ToUpper(string(d.Kind)) + " device " + d.Key
	case proxmox.Directory:
		return "directory " + d.Key
	}
	return "device " + d.Key
}

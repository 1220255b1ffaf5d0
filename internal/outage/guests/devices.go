package guests

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func (m *move) checkDevices() *Obstacle {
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
	if len(config.UncheckedKeys) > 0 {
		m.doubt(GuestConfig)
	}
	if m.method != live || !config.VNCClipboard {
		return nil
	}
	// A machine without a version has the one of the QEMU that started it, which we cannot see.
	if v, ok := parseVersion(config.Machine[strings.LastIndex(config.Machine, "-")+1:]); !ok || v.before(10, 1) {
		return &Obstacle{Code: VNCClipboard}
	}
	return nil
}

func (m *move) checkRawDevice(d proxmox.Device) *Obstacle {
	switch {
	case d.Kind == proxmox.HostGraphics && m.method == live:
		return &Obstacle{Code: DeviceCannotMove, Device: d}
	case d.Kind == proxmox.DeviceNode, d.Kind == proxmox.HostGraphics, d.Kind == proxmox.EncryptedMemory && m.method != live:
		m.doubt(Devices) // Proxmox does not look, and the start fails if the target lacks it
	case d.Kind == proxmox.EncryptedMemory:
		return &Obstacle{Code: EncryptedMemory, Device: d}
	case m.method != recovery || d.Kind == proxmox.PCI:
		// --force gets past Proxmox's check, but brings no device along.
		return &Obstacle{Code: HostDevice, Device: d}
	case d.Kind != proxmox.SharedMemory:
		m.doubt(Devices)
	}
	return nil
}

func (m *move) checkMappedDevice(d proxmox.Device) *Obstacle {
	mapping, known := m.cluster.pve.Mappings[proxmox.MappingID{Kind: d.Kind, Name: d.Mapping}]
	switch {
	case m.method == live && (d.Kind != proxmox.PCI || known && !mapping.Live):
		return &Obstacle{Code: DeviceCannotMove, Device: d}
	case !known:
		return &Obstacle{Code: MappingUnread, Device: d}
	case !slices.Contains(mapping.Hosts, m.to.Name):
		return &Obstacle{Code: DeviceNotMapped, Device: d}
	case d.Kind == proxmox.PCI:
		m.doubt(Devices) // another guest may hold it
	}
	return nil
}

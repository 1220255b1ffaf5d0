package proxmox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// ConfigState says why a guest has no config.
type ConfigState uint8

// The reasons for a missing config.
const (
	ConfigAbsent      ConfigState = iota // there is none to read, as in a partial copy of /etc/pve
	ConfigPending                        // not looked up yet
	ConfigUnreachable                    // its host is down, or the lookup failed
)

// GuestConfig holds the few keys that we need of a guest's live config. The
// others are never kept: they can hold secrets.
type GuestConfig struct {
	Name, Tags, Lock string
	Template         bool
	UUID             string     // lower case; empty for LXC
	OnBoot           maybe.Bool // unknown if the key is absent, which Proxmox takes as no
	Protection       bool
	Memory           maybe.Float // bytes
	Balloon          maybe.Float // bytes; unknown if there is no floor
	BalloonOff       bool        // it has no balloon device
	Agent            bool        // the QEMU guest agent is enabled
	Created          maybe.Float // seconds since the epoch; only VMs made on PVE 7.1 or later have it
	StartOrder       maybe.Float // guests start by it, those without one last, and stop in reverse
	Network          Network     // its static addresses
	ShutdownTimeout  maybe.Float // seconds that Proxmox gives it to shut down with its host
	Hardware
}

// Snapshots sums up a guest's snapshots.
type Snapshots struct {
	Count  maybe.Float
	Oldest maybe.Float // seconds since the epoch
}

// Taken notes the time of a snapshot.
func (s *Snapshots) Taken(at maybe.Float) {
	if at.Known() && (!s.Oldest.Known() || at.Value() < s.Oldest.Value()) {
		s.Oldest = at
	}
}

// Set takes one key of the config. It copies what it keeps, so that the file's
// text can be freed. A value that Proxmox would refuse is an error, and is left out.
func (c *GuestConfig) Set(key, value string) (err error) {
	c.Network.Set(key, value)
	switch key {
	case "name", "hostname":
		c.Name = strings.Clone(value)
	case "tags":
		c.Tags = strings.Clone(value)
	case "lock":
		c.Lock = strings.Clone(value)
	case "template":
		c.Template, err = strictBool(key, value)
	case "onboot":
		var on bool
		on, err = strictBool(key, value)
		if err == nil {
			c.OnBoot = maybe.Is(on)
		}
	case "protection":
		c.Protection, err = strictBool(key, value)
	case "memory":
		c.Memory, err = mebibytes(key, cmp.Or(property(value, "current"), value))
	case "balloon":
		c.Balloon, err = mebibytes(key, value)
		c.BalloonOff = value == "0"
	case "smbios1":
		c.UUID = strings.Clone(strings.ToLower(property(value, "uuid")))
	case "agent":
		c.Agent = ParseBool(mainProperty(value, "enabled"))
	case "startup":
		c.StartOrder = ParseNumber(mainProperty(value, "order"))
		c.ShutdownTimeout = ParseNumber(property(value, "down"))
	case "meta":
		c.Created = ParseNumber(property(value, "ctime")).NonZero()
	default:
		c.Hardware.Set(key, value)
	}
	return err
}

func strictBool(key, value string) (bool, error) {
	if !ParseBool(value) && !slices.Contains([]string{"", "0", "off", "no", "false"}, strings.ToLower(value)) {
		return false, fmt.Errorf("%s is %.20q, want 1 or 0", key, value)
	}
	return ParseBool(value), nil
}

// mebibytes returns bytes, which are unknown if the value is 0 or empty.
func mebibytes(key, value string) (maybe.Float, error) {
	size := ParseNumber(value)
	if !size.Known() && value != "" {
		return size, fmt.Errorf("%s is %.20q, want a number of MiB", key, value)
	}
	return size.NonZero().Mul(maybe.Of(1 << 20)), nil
}

// GuaranteedMemory returns the bytes that ballooning cannot take from the guest.
func (g *Guest) GuaranteedMemory() maybe.Float {
	if g.Config == nil {
		return maybe.Float{}
	}
	memory := g.Config.Memory.Or(g.Stats.MemoryTotal)
	if floor := g.Config.Balloon; floor.Known() && (!memory.Known() || floor.Value() < memory.Value()) {
		return floor
	}
	return memory
}

package pmxcfs

import (
	"errors"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readHARules reads ha/rules.cfg, ha/groups.cfg and HA's keys of datacenter.cfg.
func (r *reader) readHARules(facts *proxmox.Facts) error {
	rules := &proxmox.HARules{}
	for _, name := range []string{"ha/rules.cfg", "ha/groups.cfg"} {
		text, _, err := r.readOptional(name)
		if err != nil {
			return err
		}
		parseHARules(text, rules, r.skipper(proxmox.PartHARules, name))
	}
	text, _, err := r.readOptional("datacenter.cfg")
	if err != nil {
		return err
	}
	for _, line := range lines(text) {
		key, value, _ := strings.Cut(line, ":")
		rules.SetOption(key, value)
	}
	facts.HARules = rules
	return nil
}

func parseHARules(text string, rules *proxmox.HARules, skip skipFunc) {
	for _, s := range parseSections(text, skip) {
		if err := rules.Add(s.kind, s.id, s.settings); err != nil {
			skip(s.line, s.id, err)
		}
	}
}

// readMappings reads mapping/{pci,usb,directory}.cfg.
func (r *reader) readMappings(facts *proxmox.Facts) error {
	all := map[proxmox.MappingID]proxmox.Mapping{}
	for kind, name := range map[proxmox.DeviceKind]string{
		proxmox.PCI: "mapping/pci.cfg", proxmox.USB: "mapping/usb.cfg", proxmox.Directory: "mapping/directory.cfg",
	} {
		text, _, err := r.readOptional(name)
		if err != nil {
			return err
		}
		for id, mapping := range parseMappings(text, r.skipper(proxmox.PartMappings, name)) {
			all[proxmox.MappingID{Kind: kind, Name: id}] = mapping
		}
	}
	facts.Mappings = all
	return nil
}

// parseMappings reads sections whose header is a bare name, and whose key map repeats.
func parseMappings(text string, skip skipFunc) map[string]proxmox.Mapping {
	mappings, name := map[string]proxmox.Mapping{}, ""
	for number, line := range lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0:
			name = ""
		case strings.HasPrefix(fields[0], "#"):
			continue
		case fields[0] == line:
			name = line
			mappings[name] = proxmox.Mapping{}
		case name == "" || strings.HasPrefix(line, fields[0]):
			name = ""
			skip(number, fields[0], errors.New("want the name of a mapping, or an indented setting below one"))
		default:
			mapping, value := mappings[name], strings.Join(fields[1:], " ")
			if fields[0] == "map" {
				mapping.Add(value)
			}
			if fields[0] == "live-migration-capable" {
				mapping.Live = value == "" || proxmox.ParseBool(value)
			}
			mappings[name] = mapping
		}
	}
	return mappings
}

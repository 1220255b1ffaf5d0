package pmxcfs

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readQuorum reads the votes in corosync.conf. No file says whether a QDevice
// is connected.
func (r *reader) readQuorum(facts *proxmox.Facts) error {
	config, err := r.readCorosync()
	if config != nil {
		facts.Quorum = &config.quorum
	}
	return err
}

type corosyncConfig struct {
	clusterName string
	quorum      proxmox.Quorum
}

// readCorosync reads corosync.conf, which a standalone host lacks.
func (r *reader) readCorosync() (*corosyncConfig, error) {
	const name = "corosync.conf"
	text, found, err := r.readOptional(name)
	if !found {
		return nil, err
	}
	config, err := parseCorosync(text)
	if err != nil {
		return nil, r.malformed(name, err)
	}
	return config, nil
}

// block is one pair of braces in corosync.conf.
type block struct {
	name     string
	settings map[string]string
}

func parseCorosync(text string) (*corosyncConfig, error) {
	blocks, err := parseBlocks(text)
	if err != nil {
		return nil, err
	}
	config := &corosyncConfig{quorum: proxmox.Quorum{Votes: map[string]int{}}}
	quorum := &config.quorum
	algorithm, deviceVotes := "", ""
	for _, b := range blocks {
		switch b.name {
		case "node":
			host := cmp.Or(b.settings["name"], b.settings["ring0_addr"])
			quorum.Votes[host], err = parseVotes(b.settings["quorum_votes"], 1)
			if err != nil {
				return nil, err
			}
		case "totem":
			config.clusterName = b.settings["cluster_name"]
		case "quorum":
			quorum.TwoNode = proxmox.ParseBool(b.settings["two_node"])
		case "device":
			quorum.Device, deviceVotes = &proxmox.QDevice{}, b.settings["votes"]
		case "net":
			algorithm = b.settings["algorithm"]
		}
	}
	if quorum.Device != nil {
		quorum.Device.Votes, err = parseVotes(deviceVotes, proxmox.DeviceVotes(algorithm, len(quorum.Votes)))
		if err != nil {
			return nil, err
		}
	}
	return config, nil
}

func parseVotes(value string, fallback int) (int, error) {
	if value == "" {
		return fallback, nil
	}
	votes, err := strconv.ParseUint(value, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a number of votes", value)
	}
	return int(votes), nil
}

func parseBlocks(text string) ([]block, error) {
	var open, closed []block
	for number, line := range lines(text) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		switch {
		case strings.HasSuffix(line, "{"):
			open = append(open, block{strings.TrimRight(line, " \t{"), map[string]string{}})
		case len(open) == 0:
			return nil, fmt.Errorf("line %d is outside any block", number)
		case line == "}":
			open, closed = open[:len(open)-1], append(closed, open[len(open)-1])
		default:
			key, value, _ := strings.Cut(line, ":")
			open[len(open)-1].settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	if len(open) > 0 {
		return nil, errors.New("it ends inside a block")
	}
	return closed, nil
}

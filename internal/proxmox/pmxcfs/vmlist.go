package pmxcfs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// vmlist is .vmlist as it was last read.
type vmlist struct {
	text    string
	listed  []listedGuest
	skipped bool
}

// listedGuest is one entry of .vmlist.
type listedGuest struct {
	VMID    int          `json:"-"`
	Host    string       `json:"node"`
	Kind    string       `json:"type"`
	Version loose.Number `json:"version"` // changes with each edit or move
}

// readVMList reads .vmlist, which decides what guests exist. It leaves
// r.vmlist in the order of facts.Guests.
func (r *reader) readVMList(facts *proxmox.Facts) error {
	const name = ".vmlist"
	text, err := r.readGenerated(name)
	if err != nil {
		return err
	}
	// It seldom changes, and costs more to parse than the RRD dump.
	if r.vmlist.listed == nil || text != r.vmlist.text {
		skipped := false
		listed, err := parseVMList(text, r.skipper(proxmox.PartStatus, name).noting(&skipped))
		if err != nil {
			return r.malformed(name, err)
		}
		r.vmlist = vmlist{text, listed, skipped}
	}
	r.showCached(proxmox.PartStatus, r.vmlist.skipped)
	listed := r.vmlist.listed
	facts.Guests = make([]proxmox.Guest, len(listed))
	for i, g := range listed {
		facts.Guests[i] = proxmox.Guest{VMID: g.VMID, Kind: g.Kind, Host: g.Host}
	}
	return nil
}

func parseVMList(text string, skip skipFunc) ([]listedGuest, error) {
	var file struct {
		IDs json.RawMessage `json:"ids"`
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil || file.IDs == nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(file.IDs))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil, errors.New("ids is not an object")
	}

	var listed []listedGuest
	// Lines are counted as far as the last bad entry, so many of them stay cheap.
	start := strings.Index(text, string(file.IDs))
	line, counted := 1, 0
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		id, _ := key.(string)
		offset := start + int(dec.InputOffset())
		g, err := decodeListedGuest(dec, id)
		if err != nil {
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			skip(line, id, err)
			continue
		}
		listed = append(listed, g)
	}
	slices.SortFunc(listed, func(a, b listedGuest) int { return cmp.Compare(a.VMID, b.VMID) })
	return listed, nil
}

func decodeListedGuest(dec *json.Decoder, id string) (listedGuest, error) {
	var g listedGuest
	if err := dec.Decode(&g); err != nil {
		return g, err
	}
	var ok bool
	g.VMID, ok = proxmox.ParseVMID(id)
	if !ok {
		return g, fmt.Errorf("%.20q is not a VMID", id)
	}
	if g.Kind != proxmox.QEMU && g.Kind != proxmox.LXC {
		return g, fmt.Errorf("guest %d has the unknown type %.20q", g.VMID, g.Kind)
	}
	if !validHostName(g.Host) {
		return g, fmt.Errorf("guest %d is on %.64q, which is not a host name", g.VMID, g.Host)
	}
	return g, nil
}

// validHostName keeps a name from leading a path out of nodes/.
func validHostName(name string) bool {
	return name != "" && name[0] != '.' && !strings.Contains(name, "/")
}

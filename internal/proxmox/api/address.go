package api

import (
	"context"
	"encoding/json"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// maxAgentAddresses is far more than a storage server has. A guest with more has none that count.
const maxAgentAddresses = 64

func addressesPart() *hostPart[[]netip.Addr] {
	return &hostPart[[]netip.Addr]{
		Name: proxmox.PartAddresses, Optional: true, Every: 10 * time.Minute,
		Fetch: getHostAddresses,
		Apply: func(h *proxmox.Host, addresses []netip.Addr) { h.Addresses = addresses },
	}
}

type addressRow struct {
	IPv4 loose.Text `json:"address"`
	IPv6 loose.Text `json:"address6"`
}

// getHostAddresses asks for all interfaces, since a storage network is often on a VLAN or a bond and not on a bridge.
func getHostAddresses(ctx context.Context, q request, _ []netip.Addr) ([]netip.Addr, error) {
	addresses := []netip.Addr{}
	err := getRows(ctx, q, q.hostPath("/network"), func(row *addressRow) error {
		addresses = addAddress(addAddress(addresses, row.IPv4), row.IPv6)
		return nil
	})
	return addresses, err
}

// addAddress leaves out what is no address, and the addresses at which no other machine could mount a storage.
func addAddress(addresses []netip.Addr, text loose.Text) []netip.Addr {
	address, err := netip.ParseAddr(string(text))
	if err != nil || !address.IsGlobalUnicast() || slices.Contains(addresses, address) {
		return addresses
	}
	return append(addresses, address)
}

// getAgentAddresses returns nil if the agent does not tell. Its owner may have blocked the command, so that is no failure.
func getAgentAddresses(ctx context.Context, q request) []netip.Addr {
	if !q.reader.options.Wants(proxmox.PartAddresses) {
		return nil
	}
	var reply struct {
		Data struct {
			Interfaces []struct {
				Addresses []struct {
					Address loose.Text `json:"ip-address"`
				} `json:"ip-addresses"`
			} `json:"result"`
		} `json:"data"`
	}
	err := q.get(ctx, q.guestPath("/agent/network-get-interfaces"), func(body io.Reader) error {
		return json.NewDecoder(textfile.Limit(body, maxAgentReply)).Decode(&reply)
	})
	if err != nil {
		return nil
	}
	var addresses []netip.Addr
	for _, device := range reply.Data.Interfaces {
		for _, row := range device.Addresses {
			if addresses = addAddress(addresses, row.Address); len(addresses) > maxAgentAddresses {
				return nil
			}
		}
	}
	return addresses
}

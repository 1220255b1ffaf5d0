package pvetest

import (
	"strconv"
	"strings"
)

// addressRows returns a host's interfaces that are no bridges, one for each address.
func (v view) addressRows(host string) []object {
	var rows []object
	for i, address := range v.Health.HostAddresses[host] {
		key := "address"
		if strings.Contains(address, ":") {
			key = "address6"
		}
		rows = append(rows, object{"iface": "vmbr0." + strconv.Itoa(i+1), "type": "vlan", key: address})
	}
	return rows
}

// answerAgentAddresses answers as qemu-guest-agent's guest-network-get-interfaces does.
func (v view) answerAgentAddresses(id string) (any, *refusal) {
	if _, refused := v.answerAgent(id); refused != nil {
		return nil, refused
	}
	vmid, _ := strconv.Atoi(id)
	rows := []object{{"name": "lo", "ip-addresses": []object{{"ip-address": "127.0.0.1", "ip-address-type": "ipv4", "prefix": 8}}}}
	for i, address := range v.Health.AgentAddresses[vmid] {
		rows = append(rows, object{"name": "eth" + strconv.Itoa(i), "ip-addresses": []object{{"ip-address": address, "prefix": 24}}})
	}
	return object{"result": rows}, nil
}

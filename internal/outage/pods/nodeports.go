package pods

import "github.com/pvestack/pvestack_exporter/internal/kube"

type portUser struct {
	*pod
	ip string
}

func (c *Cluster) addPorts(p *pod) {
	for _, port := range p.Constraints.Ports {
		key := kube.HostPort{Protocol: port.Protocol, Port: port.Port}
		c.portUsers[key] = append(c.portUsers[key], portUser{p, port.IP})
	}
}

// portRivals is the NodePorts filter: the pods with which this one cannot share a node.
func (c *Cluster) portRivals(p *pod) (rivals []*pod) {
	for _, port := range p.Constraints.Ports {
		for _, user := range c.portUsers[kube.HostPort{Protocol: port.Protocol, Port: port.Port}] {
			if user.ip == port.IP || user.ip == "" || port.IP == "" {
				rivals = append(rivals, user.pod)
			}
		}
	}
	return rivals
}

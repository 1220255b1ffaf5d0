package advice

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
)

// route is a unit's way to a host, once there is room for it there.
type route struct {
	unit     *unit
	to       *host
	ofGuests []guests.Route
	restarts int     // the guests that do not move live
	copied   float64 // bytes
	excluded bool    // the solver has tried every solution that has it, on its present path
}

// routesOf returns the ways that are open to a unit.
func (s *search) routesOf(u *unit) []*route {
	if u.routes != nil {
		return u.routes
	}
	u.routes = []*route{}
	for _, to := range s.hosts {
		if r := s.findRoute(u, to); r != nil {
			u.routes = append(u.routes, r)
		}
	}
	if len(u.routes) > 0 && s.restartHarm(u, u.routes[0]) != nil {
		u.routes = []*route{}
	}
	return u.routes
}

func (s *search) routeTo(u *unit, to *host) *route {
	return u.routes[slices.IndexFunc(u.routes, func(r *route) bool { return r.to == to })]
}

// findRoute returns nil if Proxmox would refuse, or if it is not known that it would not.
func (s *search) findRoute(u *unit, to *host) *route {
	r := &route{unit: u, to: to}
	switch {
	case to.removed || !to.Usable() || !to.FreeMemory().Known():
		return nil
	case u.newVM != nil && to.Stats.CPUs.Value() >= u.newVM.Cores:
		return r
	case u.newVM != nil, to == u.home, to.Source != u.home.Source, !u.home.Up():
		return nil
	}
	for _, g := range u.guests {
		together, _ := s.simulators[to.Source].Partners(g)
		way := s.simulators[to.Source].Route(g, to.Name, guests.Options{CopyDisks: s.options.CopyDisks})
		// Guests that HA keeps together, and that are not, are about to be moved by HA.
		if !way.Moves() || len(together) != len(u.guests)-1 || s.only != nil && !s.only[g] {
			return nil
		}
		r.ofGuests = append(r.ofGuests, way)
		r.copied += way.CopiedBytes
		if way.Fate == guests.Restarts {
			r.restarts++
		}
	}
	return r
}

// restartHarm returns a harm that a move itself would do by stopping its guests for a moment, or nil.
// The guests of a host that is removed have no choice.
func (s *search) restartHarm(u *unit, r *route) outage.Cause {
	if r.restarts == 0 || u.home.removed {
		return nil
	}
	harm, known := s.restartHarms[u]
	if !known {
		harm = s.harmOfStopping(u)
		s.restartHarms[u] = harm
	}
	return harm
}

func (s *search) harmOfStopping(u *unit) outage.Cause {
	ofHost := s.harmsOf(s.home(), u.home, nil)
	for _, c := range s.assess(s.alone(s.home(), u.home, []*unit{u}))(u.home) {
		switch c.(type) {
		case outage.GuestStuck, outage.StartsFromStaleReplica: // these follow from a recovery by HA, and a migration is none
		default:
			if !slices.Contains(ofHost, anywhere(c)) {
				return c
			}
		}
	}
	return nil
}

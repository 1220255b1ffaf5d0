package proxmox

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// maxRateWindow is the most seconds between two samples whose mean still stands for the present.
const maxRateWindow = 300

// Rates are bytes a second, both directions together, between a guest's last two
// samples. They are for views without Prometheus, and unknown until there are two.
type Rates struct{ Disk, Network maybe.Float }

// measureRates goes by uptime, which both readers have and no clock can skew.
func (g *Guest) measureRates(before *Guest) {
	now, then := &g.Stats, &before.Stats
	seconds := now.Uptime.Sub(then.Uptime)
	if !seconds.Known() || seconds.Value() < 0 || seconds.Value() > maxRateWindow || g.Host != before.Host {
		return
	}
	if seconds.Value() == 0 {
		now.Rates = then.Rates
		return
	}
	// The API reader gives a counter that is still 0 as unknown, so one direction is enough.
	rate := func(in, out maybe.Float) maybe.Float {
		return in.Add(out).Or(in).Or(out).Div(seconds).If(in.Value() >= 0 && out.Value() >= 0)
	}
	now.Rates = Rates{
		Disk:    rate(now.DiskRead.Sub(then.DiskRead), now.DiskWritten.Sub(then.DiskWritten)),
		Network: rate(now.NetReceived.Sub(then.NetReceived), now.NetSent.Sub(then.NetSent)),
	}
}

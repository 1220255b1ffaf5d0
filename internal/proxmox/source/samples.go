package source

import (
	"math"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// minStall is three of the periods in which hosts write their statistics.
	minStall = 30 * time.Second
	// maxLead is how far a host's clock may be ahead before that is logged.
	maxLead = 30 * time.Second
	never   = time.Duration(math.MaxInt64)
)

// sampleWatch decides whose statistics are too old. Proxmox goes on showing them
// for five minutes, and their time is by the host's clock, which may be wrong.
// So it also watches them change.
type sampleWatch struct {
	options proxmox.Options
	hosts   map[string]*sampleHistory
}

type sampleHistory struct {
	mark, highestMark float64
	// The present sample was written between these two. The first is zero if that
	// is not known.
	notBefore, notAfter time.Time
	firstSeen, lastSeen time.Time

	age           time.Duration
	stale, skewed bool
}

// observe takes the host's present sample, and works out its age: by the clock,
// but within what was observed. It also returns the age by the clock alone.
func (s *sampleHistory) observe(mark float64, sampled maybe.Float, now time.Time) (byClock time.Duration) {
	if s.lastSeen.IsZero() || mark != s.mark {
		s.notBefore, s.notAfter = s.lastSeen, now
		// After a gap in the reads, how far the mark has moved is all that tells the age.
		latest := s.firstSeen.Add(time.Duration(mark-s.mark) * time.Second)
		if !sampled.Known() && !s.lastSeen.IsZero() && mark > s.mark && latest.Before(now) {
			s.notAfter = latest
		}
		// A step back, or the return from one, may be an old sample from another endpoint.
		if mark < s.mark || mark == s.highestMark {
			s.notBefore = time.Time{}
		}
		s.mark, s.highestMark, s.firstSeen = mark, max(mark, s.highestMark), now
	}
	s.lastSeen = now
	least, most := now.Sub(s.notAfter), never
	if !s.notBefore.IsZero() {
		most = now.Sub(s.notBefore)
	}
	switch {
	case sampled.Known():
		byClock = now.Sub(time.Unix(int64(sampled.Value()), 0))
	case least > minStall:
		byClock = least
	default:
		least = 0
	}
	s.age = min(max(byClock, least), most)
	return byClock
}

// dropStale takes from the facts every reading that is too old.
func (w *sampleWatch) dropStale(f *proxmox.Facts) {
	now := w.options.Now()
	hosts := make(map[string]*sampleHistory, len(f.Hosts))
	var newlyStale []string
	for i := range f.Hosts {
		h := &f.Hosts[i]
		mark, writes := f.SampleMarks[h.Name]
		if !writes {
			continue
		}
		s := w.hosts[h.Name]
		if s == nil {
			s = &sampleHistory{}
		}
		hosts[h.Name] = s
		byClock := s.observe(mark, h.SampleTime, now)
		stale := w.options.TooOld(s.age)
		if stale {
			h.Stats = proxmox.HostStats{}
		}
		if stale && !s.stale && h.State == proxmox.Online {
			newlyStale = append(newlyStale, h.Name)
		}
		s.stale = stale
		w.noteSkew(h.Name, s, byClock)
	}
	w.hosts = hosts
	if len(newlyStale) > 0 {
		w.options.Logger.Warn("Statistics are too old to use, or the host's clock is behind",
			"hosts", strings.Join(newlyStale, ","), "limit", w.options.MaxSampleAge.String(),
			"fix", "on the host, check: systemctl status pvestatd; timedatectl. For a saved copy, pass --proxmox.max-sample-age=0s")
	}

	for i := range f.Guests {
		if g := &f.Guests[i]; w.tooOld(f.Host(g.Host), g.SampleTime, now) {
			g.State = proxmox.Unknown
		}
	}
	for i := range f.Storages {
		if s := &f.Storages[i]; w.tooOld(f.Host(s.Host), s.SampleTime, now) {
			s.Active, s.Total, s.Used = maybe.No, maybe.Float{}, maybe.Float{}
		}
	}
}

// tooOld judges a sample that the host wrote for a guest or storage. One with no
// time is as old as the host's own.
func (w *sampleWatch) tooOld(h *proxmox.Host, sampled maybe.Float, now time.Time) bool {
	s := w.hosts[h.Name]
	if s == nil {
		return sampled.Known() && w.options.TooOld(now.Sub(time.Unix(int64(sampled.Value()), 0)))
	}
	behindHost := h.SampleTime.Sub(sampled).Value()
	return w.options.TooOld(s.age + time.Duration(behindHost)*time.Second)
}

func (w *sampleWatch) noteSkew(host string, s *sampleHistory, byClock time.Duration) {
	direction, skew := "behind", byClock-s.age
	if skew < 0 {
		direction, skew = "ahead of", -skew
	}
	matters := byClock < -maxLead || w.options.TooOld(byClock) != s.stale
	if matters && skew > maxLead && !s.skewed && w.options.MaxSampleAge > 0 {
		s.skewed = true
		w.options.Logger.Warn("A host's clock differs from the exporter's", "host", host,
			"skew", "about "+skew.Round(10*time.Second).String()+" "+direction+" it", "fix", "on both, check: timedatectl")
	}
	if skew <= maxLead && !s.stale {
		s.skewed = false
	}
}

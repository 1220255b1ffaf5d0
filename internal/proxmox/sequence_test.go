package proxmox_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const (
	scrapeInterval = 30 * time.Second
	// Past the default sample age limit, of four intervals, a fault must show.
	limitTicks    = 4
	ticksPerFault = limitTicks + 3
)

// hostFaults is what is wrong with one host. The first host has the files.
type hostFaults struct {
	hung, cut, stalled, dead, noCorosync, corosyncDead bool
}

func (f hostFaults) member() bool  { return !f.dead && !f.noCorosync && !f.corosyncDead }
func (f hostFaults) answers() bool { return !f.dead && !f.hung && !f.cut }

// world is a cluster of three whose CPU readings tell at which tick they were taken.
type world struct {
	server   *pvetest.Server
	exporter *stacktest.Exporter
	viaAPI   bool
	tick     int
	history  []string

	mu       sync.Mutex
	faults   [3]hostFaults
	files    fstest.MapFS
	released chan struct{} // closed at the next fault, which ends the calls that hang
}

func hostName(i int) string { return fmt.Sprint("pve", i+1) }

// reach returns whether the host answers, once it no longer hangs.
func (w *world) reach(host int, gone <-chan struct{}) bool {
	w.mu.Lock()
	faults, released := w.faults[host], w.released
	w.mu.Unlock()
	if faults.hung {
		select {
		case <-released:
		case <-gone:
		}
	}
	return faults.answers()
}

func (w *world) Open(name string) (fs.File, error) {
	if !w.reach(0, nil) {
		return nil, fs.ErrClosed
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.files.Open(name)
}

func newWorld(t *testing.T, viaAPI bool) *world {
	t.Helper()
	cluster := pvetest.Small()
	cluster.Time = time.Now().Unix()
	w := &world{viaAPI: viaAPI, files: cluster.Files(), released: make(chan struct{}), server: pvetest.NewServer(t, cluster)}
	w.server.Update(func(s *pvetest.State) {
		s.Fault = func(endpoint string, reply http.ResponseWriter, r *http.Request) bool {
			if w.reach(int(endpoint[3]-'1'), r.Context().Done()) {
				return false
			}
			fmt.Fprint(reply, `{"data":[`)
			return true
		}
	})
	c := &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: w}}}
	if viaAPI {
		c = stacktest.API(w.server, "pve1", "pve2", "pve3")
	}
	w.exporter = stacktest.Start(t, c)
	t.Cleanup(func() { close(w.released) })
	return w
}

func (w *world) nextFault(random *rand.Rand) {
	w.server.Update(func(s *pvetest.State) {
		w.mu.Lock()
		defer w.mu.Unlock()
		close(w.released)
		w.released = make(chan struct{})

		i := random.IntN(4) % 3 // more often the host that is read
		f, h := &w.faults[i], &s.Hosts[i]
		switch random.IntN(11) {
		case 0:
			f.hung = true
		case 1:
			f.cut = true
		case 2:
			f.stalled = true
		case 3:
			f.dead = true
		case 4:
			s.StartCorosync(h.Name)
			f.noCorosync, f.corosyncDead = true, false
		case 5:
			if f.member() && !s.NoQuorum {
				s.KillCorosync(h.Name)
				f.corosyncDead = true
			}
		case 6, 7:
			// The clock is stepped forward or rolled back, which the next sample shows.
			if !f.stalled && !f.dead {
				h.Skew = []int64{3600, -3600, -150, 0}[random.IntN(4)]
			}
		default:
			s.StartCorosync(h.Name)
			*f = hostFaults{}
		}
		h.Offline, h.NoCorosync, s.NoQuorum = f.dead, f.noCorosync, !w.quorate()
		w.history = append(w.history, fmt.Sprintf("%s %+v skew %d\n", h.Name, *f, h.Skew))
	})
}

func (w *world) quorate() bool {
	return len(slices.DeleteFunc(slices.Clone(w.faults[:]), hostFaults.member)) <= 1
}

func (w *world) hangs() bool {
	return slices.ContainsFunc(w.faults[:], func(f hostFaults) bool { return f.hung })
}

// readable reports whether the reader can reach a host that has quorum.
func (w *world) readable() bool {
	endpoints := w.faults[:1]
	if w.viaAPI {
		endpoints = w.faults[:]
	}
	return w.quorate() && slices.ContainsFunc(endpoints, func(f hostFaults) bool { return f.member() && f.answers() })
}

func (w *world) scrape(t *testing.T, timeout time.Duration) seriestest.Scrape {
	t.Helper()
	w.tick++
	w.server.Update(func(s *pvetest.State) {
		w.mu.Lock()
		defer w.mu.Unlock()
		s.Time += int64(scrapeInterval.Seconds())
		for i, f := range w.faults {
			h, g := &s.Hosts[i], s.Guest(101+i)
			if f.stalled || f.dead {
				h.Age += int64(scrapeInterval.Seconds())
			} else {
				h.Age, h.CPU, g.CPU = 0, float64(w.tick)/float64(h.CPUs), float64(w.tick)/g.CPUs
			}
		}
		if !w.viaAPI {
			w.files = s.Files()
		}
	})
	w.exporter.Advance(scrapeInterval)
	return seriestest.Parse(t, w.exporter.Text(t, timeout))
}

// check holds the invariant: a series is right or absent, and if it is absent, a
// part is down or the state is unknown. What can be read must be there.
func (w *world) check(scrape seriestest.Scrape) error {
	value := func(format string, args ...any) (float64, bool) {
		for _, v := range scrape.Select(fmt.Sprintf(format, args...)).Values() {
			return v, true
		}
		return 0, false
	}
	up, _ := value(`source_up{part="status"}`)
	if quorate, _ := value("cluster_quorate"); (quorate == 1) != w.readable() {
		return fmt.Errorf("quorate is %v, with the status at %v", quorate, up)
	}
	for i, f := range w.faults {
		_, unknown := value(`guest_state{vmid="%d",state="unknown"}`, 101+i)
		for _, series := range []string{fmt.Sprintf("host_cpu_usage_cores{pve_host=%q}", hostName(i)), fmt.Sprintf(`guest_cpu_usage_cores{vmid="%d"}`, 101+i)} {
			switch sampled, present := value("%s", series); {
			case present && (f.stalled || f.dead || int(sampled) < w.tick-limitTicks):
				return fmt.Errorf("%s is of tick %v at tick %d", series, sampled, w.tick)
			case !present && up == 1 && !unknown:
				return fmt.Errorf("%s is absent with no signal", series)
			case !present && w.readable() && f.member() && !f.stalled:
				return fmt.Errorf("%s is absent, though it can be read", series)
			}
		}
		online, _ := value(`host_state{pve_host=%q,state="online"}`, hostName(i))
		offline, _ := value(`host_state{pve_host=%q,state="offline"}`, hostName(i))
		if online == 1 && (f.dead || w.readable() && !f.member()) || offline == 1 && f.member() {
			return fmt.Errorf("%s is online %v and offline %v", hostName(i), online, offline)
		}
	}
	return nil
}

func TestRandomFaultsNeverGiveAWrongSeries(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup // the runs mostly wait
	for seed := range uint64(6) {
		for _, viaAPI := range []bool{false, true} {
			all.Go(func() {
				t.Run(fmt.Sprintf("seed %d, API %t", seed, viaAPI), func(t *testing.T) { playFaults(t, seed, viaAPI) })
			})
		}
	}
	all.Wait()
}

func playFaults(t *testing.T, seed uint64, viaAPI bool) {
	t.Helper()
	w, random := newWorld(t, viaAPI), rand.New(rand.NewPCG(seed, 0))
	for range 12 {
		w.nextFault(random)
		for tick := 1; tick <= ticksPerFault; tick++ {
			// Only a host that hangs may cut a read short. A busy machine must not, or it would decide what the exporter has seen.
			timeout := time.Minute
			if w.hangs() && (!w.readable() || tick <= limitTicks) {
				timeout = 100 * time.Millisecond
			}
			scrape := w.scrape(t, timeout)
			err := scrape.Check(`source_up{part="status",pve_cluster="lab"} present`)
			if err == nil && tick == ticksPerFault {
				err = w.check(scrape)
			}
			if err != nil {
				t.Fatalf("%v, after:\n%v", err, w.history)
			}
		}
	}
}

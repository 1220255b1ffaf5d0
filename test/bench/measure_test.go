// Package bench measures the built exporter beside its peers. docs/performance.md
// has the method. It needs Linux, for /proc.
package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	scrapes = 20
	// No contender caches a reply. The gaps hold the exporter's background work.
	scrapeGap = 6 * time.Second
)

// family returns a process and its descendants, since gunicorn forks a worker.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, family(pid)...)
		}
	}
	return pids
}

// cpuMillis returns the user and system time of a process's family.
func cpuMillis(b *testing.B, p *rig.Process) float64 {
	b.Helper()
	var sum time.Duration
	for _, pid := range family(p.Cmd.Process.Pid) {
		var used unix.Timespec
		clock := int32(^pid<<3 | 2) // as clock_getcpuclockid gives it; /proc counts only in ticks of 10 ms
		rig.Must(b, unix.ClockGettime(clock, &used))
		sum += time.Duration(used.Nano())
	}
	return sum.Seconds() * 1000
}

// peakMiB returns the most resident memory of a process's family since the start.
func peakMiB(b *testing.B, p *rig.Process) float64 {
	b.Helper()
	sum := 0.0
	for _, pid := range family(p.Cmd.Process.Pid) {
		peak, err := peakOfProcess(pid)
		rig.Must(b, err)
		sum += peak
	}
	return sum
}

// peakOfProcess gives MiB. It fails once the process has ended.
func peakOfProcess(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}

// resetPeak lowers the peak to what is resident now.
func resetPeak(b *testing.B, p *rig.Process) {
	b.Helper()
	rig.Must(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.Cmd.Process.Pid), []byte("5"), 0))
}

// scrape asks as Prometheus does, gzip included.
func scrape(b *testing.B, url string) (string, error) {
	b.Helper()
	req, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	rig.Must(b, err)
	req.Header.Set("Accept", "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;version=1.0.0;escaping=allow-utf-8;q=0.3,text/plain;version=0.0.4;q=0.2")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

// contender is a running exporter, the sign that its scrape is complete, and what it has cost.
type contender struct {
	name    string
	process *rig.Process
	started time.Time
	url     string
	// A complete scrape has this many series that start with prefix.
	prefix string
	series int
	change func() // moves the values of its sources on before each round of scrapes; may be nil

	startup, slowest                            time.Duration
	scrapeMillis, rowMillis, minuteMillis, peak float64
	allSeries                                   int

	simulated                     string // the last simulation's time
	simulations, timedSimulations int
}

// complete scrapes, and fails unless the scrape is complete.
func (c *contender) complete(b *testing.B) error {
	b.Helper()
	body, err := scrape(b, c.url)
	if n := strings.Count(body, "\n"+c.prefix); err == nil && n != c.series {
		err = fmt.Errorf("%s has %d series of %s, want %d", c.name, n, c.prefix, c.series)
	}
	c.allSeries = strings.Count(body, "\n") - strings.Count(body, "# ")
	if _, rest, ok := strings.Cut(body, "\npvestack_simulation_timestamp_seconds "); ok {
		if simulated, _, _ := strings.Cut(rest, "\n"); simulated != c.simulated {
			c.simulated = strings.Clone(simulated)
			c.simulations++
		}
	}
	return err
}

// await notes the time from the start to the end of the first complete scrape.
func (c *contender) await(b *testing.B, gap time.Duration) {
	b.Helper()
	rig.Eventually(b, 15*time.Minute, func() error {
		err := c.complete(b)
		if err != nil {
			time.Sleep(gap)
		}
		return err
	})
	c.startup = time.Since(c.started)
}

// scrapeInTurn scrapes each contender in each round, so that all of them meet the
// same machine. It returns their CPU times, with all that they did in between.
func scrapeInTurn(b *testing.B, all []*contender, rounds int, period time.Duration) []float64 {
	b.Helper()
	millis := make([]float64, len(all))
	for i, c := range all {
		millis[i] = -cpuMillis(b, c.process)
	}
	for range rounds {
		next := time.After(period)
		for _, c := range all {
			if c.change != nil {
				c.change()
			}
		}
		for _, c := range all {
			start := time.Now()
			rig.Must(b, c.complete(b))
			c.slowest = max(c.slowest, time.Since(start))
		}
		<-next
	}
	for i, c := range all {
		millis[i] += cpuMillis(b, c.process)
	}
	return millis
}

// measure notes the cost of a scrape with the background work of its gap, and in a row, with next to none.
func measure(b *testing.B, all []*contender) {
	b.Helper()
	for _, c := range all {
		rig.Must(b, c.complete(b))
		c.simulations = 0
	}
	for i, millis := range scrapeInTurn(b, all, scrapes, scrapeGap) {
		all[i].scrapeMillis, all[i].timedSimulations = millis/scrapes, all[i].simulations
	}
	for _, c := range all {
		c.rowMillis = scrapeInTurn(b, []*contender{c}, scrapes, 0)[0] / scrapes
		c.peak = peakMiB(b, c.process)
	}
}

// report gives a line for each contender, with its costs also as multiples of the first one's.
func report(b *testing.B, all []*contender) {
	b.Helper()
	for _, c := range all {
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(c.startup.Seconds(), "start-s")
			b.ReportMetric(float64(c.slowest.Milliseconds()), "slowest-ms")
			b.ReportMetric(float64(c.allSeries), "series")
			b.ReportMetric(float64(c.timedSimulations), "simulations")
			compare := func(value, first float64, unit, ratio string) {
				if value > 0 {
					b.ReportMetric(value, unit)
					b.ReportMetric(value/first, ratio)
				}
			}
			compare(c.scrapeMillis, all[0].scrapeMillis, "cpu-ms/scrape", "times-scrape")
			compare(c.rowMillis, all[0].rowMillis, "cpu-ms/in-a-row", "times-in-a-row")
			compare(c.minuteMillis, all[0].minuteMillis, "cpu-ms/minute", "times-minute")
			compare(c.peak, all[0].peak, "peak-MiB", "times-memory")
		})
	}
}

// launch starts the exporter with every collector on.
func launch(b *testing.B, env []string, flags ...string) *contender {
	b.Helper()
	return launchBinary(b, "pvestack", rig.Binary(b), env, append(flags, "--collector.disk", "--collector.agent")...)
}

func launchBinary(b *testing.B, name, path string, env []string, flags ...string) *contender {
	b.Helper()
	cmd := exec.Command(path, flags...)
	cmd.Env = append(os.Environ(), env...)
	started := time.Now()
	e := rig.LaunchExporter(b, cmd)
	return &contender{name: name, process: e.Process, started: started, url: e.URL + "/metrics"}
}

// peer returns the path of the program that an environment variable names, if it is set.
func peer(b *testing.B, name, variable string) (string, bool) {
	b.Helper()
	path := os.Getenv(variable)
	if path == "" {
		b.Logf("set %s to measure %s too", variable, name)
	}
	return path, path != ""
}

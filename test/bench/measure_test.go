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
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	scrapes = 10
	// No contender caches a reply. Ten gaps hold a whole round of the exporter's background work.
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

// sumProc adds up, over a process's family, the numbers that pick finds in a file of /proc.
func sumProc(b *testing.B, p *rig.Process, file string, pick func(text string) []string) float64 {
	b.Helper()
	sum := 0.0
	for _, pid := range family(p.Cmd.Process.Pid) {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		rig.Must(b, err)
		for _, field := range pick(string(text)) {
			value, err := strconv.ParseFloat(field, 64)
			rig.Must(b, err)
			sum += value
		}
	}
	return sum
}

// cpuMillis returns user and system time.
func cpuMillis(b *testing.B, p *rig.Process) float64 {
	b.Helper()
	const millisPerTick = 10
	return millisPerTick * sumProc(b, p, "stat", func(text string) []string {
		return strings.Fields(text[strings.LastIndexByte(text, ')'):])[12:14]
	})
}

// peakMiB returns the most resident memory since the start.
func peakMiB(b *testing.B, p *rig.Process) float64 {
	b.Helper()
	return sumProc(b, p, "status", func(text string) []string {
		_, rest, _ := strings.Cut(text, "VmHWM:")
		return strings.Fields(rest)[:1]
	}) / 1024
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

// contender is a running exporter, and the sign that its scrape is complete.
type contender struct {
	process *rig.Process
	started time.Time
	url     string
	// A complete scrape has this many series that start with prefix.
	prefix string
	series int
}

func (c contender) complete(b *testing.B) (string, error) {
	b.Helper()
	body, err := scrape(b, c.url)
	if n := strings.Count(body, "\n"+c.prefix); err == nil && n != c.series {
		err = fmt.Errorf("%d series of %s, want %d", n, c.prefix, c.series)
	}
	return body, err
}

// await reports the time from the start to the end of the first complete scrape.
func (c contender) await(b *testing.B, gap time.Duration) {
	b.Helper()
	rig.Eventually(b, time.Hour, func() error {
		_, err := c.complete(b)
		if err != nil {
			time.Sleep(gap)
		}
		return err
	})
	b.ReportMetric(time.Since(c.started).Seconds(), "start-s")
}

// measure reports the cost of a scrape, with all that the process does between two.
func (c contender) measure(b *testing.B) {
	b.Helper()
	var took []time.Duration
	var body string
	before := cpuMillis(b, c.process)
	for range scrapes {
		time.Sleep(scrapeGap)
		start := time.Now()
		var err error
		body, err = c.complete(b)
		rig.Must(b, err)
		took = append(took, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((cpuMillis(b, c.process)-before)/scrapes, "cpu-ms/scrape")
	b.ReportMetric(float64(slices.Max(took).Milliseconds()), "slowest-ms")
	b.ReportMetric(peakMiB(b, c.process), "peak-MiB")
	b.ReportMetric(float64(strings.Count(body, "\n")-strings.Count(body, "# ")), "series")
}

// launch starts the exporter with default flags but for its sources.
func launch(b *testing.B, env []string, flags ...string) contender {
	b.Helper()
	cmd := exec.Command(rig.Binary(b), flags...)
	cmd.Env = append(os.Environ(), env...)
	started := time.Now()
	e := rig.LaunchExporter(b, cmd)
	return contender{process: e.Process, started: started, url: e.URL + "/metrics"}
}

// withPeer runs a benchmark of the program that an environment variable names, if it is set.
func withPeer(b *testing.B, name, variable string, run func(b *testing.B, path string)) {
	b.Helper()
	if path := os.Getenv(variable); path != "" {
		b.Run(name, func(b *testing.B) { run(b, path) })
	} else {
		b.Logf("set %s to measure %s too", variable, name)
	}
}

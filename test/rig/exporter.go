package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// Binary returns the exporter under test: $PVESTACK_BINARY, or the one that `make build` writes.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("PVESTACK_BINARY"); path != "" {
		return path
	}
	return built(t, "pvestack_exporter")
}

// RaceBinary returns the exporter built with the race detector.
func RaceBinary(t testing.TB) string {
	t.Helper()
	return built(t, "pvestack_exporter.race")
}

func built(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run: make bin/%s", err, name)
	}
	return path
}

// Exporter is a running exporter.
type Exporter struct {
	*Process
	Address string // host:port
	URL     string
}

// StartExporter serves with the flags, and waits until it is ready.
func StartExporter(t testing.TB, flags ...string) *Exporter {
	t.Helper()
	e := LaunchExporter(t, exec.Command(Binary(t), flags...))
	AwaitURL(t, e.URL+"/-/ready")
	return e
}

// LaunchExporter adds a listen address to cmd, starts it, and waits only until it listens.
func LaunchExporter(t testing.TB, cmd *exec.Cmd) *Exporter {
	t.Helper()
	address := FreeAddress(t)
	cmd.Args = append(cmd.Args, "--web.listen-address="+address)
	e := &Exporter{Process: Start(t, cmd), Address: address, URL: "http://" + address}
	t.Cleanup(func() {
		if log := e.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Errorf("the exporter raced or panicked:\n%s", log)
		}
	})
	Eventually(t, time.Minute, func() error {
		select {
		case <-e.exited:
			t.Fatal("the exporter has exited")
		default:
		}
		_, err := Get(t.Context(), e.URL+"/-/healthy")
		return err
	})
	return e
}

// Scrape returns /metrics.
func (e *Exporter) Scrape(t testing.TB) seriestest.Scrape {
	t.Helper()
	body, err := Get(t.Context(), e.URL+"/metrics")
	Must(t, err)
	return seriestest.Parse(t, body)
}

// Await scrapes until the expectations hold, as seriestest reads them, and returns that scrape.
func (e *Exporter) Await(t testing.TB, limit time.Duration, expectations string) seriestest.Scrape {
	t.Helper()
	var scrape seriestest.Scrape
	Eventually(t, limit, func() error {
		scrape = e.Scrape(t)
		return scrape.Check(expectations)
	})
	return scrape
}

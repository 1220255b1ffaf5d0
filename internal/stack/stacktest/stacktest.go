// Package stacktest runs sources and every collector inside a test.
package stacktest

import (
	"context"
	"encoding/binary"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Exporter is the exporter without its HTTP server, on a clock that can be put forward.
type Exporter struct {
	Sources    *sources.Set
	Collectors *collector.Set
	offset     atomic.Int64

	mu  sync.Mutex
	log strings.Builder
}

// Launch starts the sources, which end with the test.
func Launch(t testing.TB, c *config.Config) *Exporter {
	t.Helper()
	e := &Exporter{}
	now := func() time.Time { return time.Now().Add(time.Duration(e.offset.Load())) }
	e.Collectors = collector.New(func(string) bool { return true }, now)
	e.Sources = sources.New(sources.Options{Needs: e.Collectors.Needs(), Logger: slog.New(slog.NewTextHandler(e, nil)), Now: now})
	if err := e.Sources.Apply(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Sources.Close)
	return e
}

// Start is Launch, and waits until the sources have loaded.
func Start(t testing.TB, c *config.Config) *Exporter {
	t.Helper()
	e := Launch(t, c)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if !e.Sources.Await(ctx, func(health.Progress) {}) {
		t.Fatalf("still loading: %+v\n%s", e.Sources.Progress(), e.Log())
	}
	return e
}

// Files returns a file system with the given texts.
func Files(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// Advance puts the clock forward.
func (e *Exporter) Advance(d time.Duration) { e.offset.Add(int64(d)) }

// Write takes the log.
func (e *Exporter) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.log.Write(p)
}

// Log returns what has been logged.
func (e *Exporter) Log() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.log.String()
}

// WantOneLine fails the test unless the log is one line that has all the words.
func (e *Exporter) WantOneLine(t testing.TB, words ...string) {
	t.Helper()
	log := e.Log()
	for _, word := range words {
		if strings.Count(log, "\n") != 1 || !strings.Contains(log, word) {
			t.Errorf("want one log line with %q, got:\n%s", word, log)
		}
	}
}

// Text returns one scrape, in which the sources may take as long as timeout.
func (e *Exporter) Text(t testing.TB, timeout time.Duration) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	var text strings.Builder
	snapshot := e.Sources.Snapshot(ctx, e.Collectors.Needs())
	if err := e.Collectors.Scrape(snapshot, Summary(snapshot)).Encode(&text, expo.Text{}); err != nil {
		t.Error(err)
	}
	return text.String()
}

// Summary simulates the loss of each host, with nothing accepted.
func Summary(s *stack.Snapshot) *outage.Summary {
	return outage.Summarize(s.Time, outage.New(s).EachHost(outage.Terms{}, nil))
}

// Scrape returns one scrape, with time to spare.
func (e *Exporter) Scrape(t testing.TB) seriestest.Scrape {
	t.Helper()
	return seriestest.Parse(t, e.Text(t, 30*time.Second))
}

// Await scrapes until the expectations hold, as seriestest reads them.
func (e *Exporter) Await(t testing.TB, expectations string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		err := e.Scrape(t).Check(expectations)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%v\n%s", err, e.Log())
		}
	}
}

// Saved returns text as Windows and editors save it, by the name of each way.
func Saved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var utf16LE []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + crlf)) {
		utf16LE = binary.LittleEndian.AppendUint16(utf16LE, unit)
	}
	return map[string]string{
		"plain": text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + text, "UTF-16": string(utf16LE),
		"no last newline": strings.TrimRight(text, "\n"), "blank lines around": "\n" + text + "\n\n",
	}
}

// API returns the config of a test server, with the hosts' endpoints.
func API(server *pvetest.Server, hosts ...string) *config.Config {
	source := config.Proxmox{CAFile: server.CAFile, TokenFile: server.TokenFile}
	for _, host := range hosts {
		source.URLs = append(source.URLs, server.URL(host))
	}
	return &config.Config{Proxmox: []config.Proxmox{source}}
}

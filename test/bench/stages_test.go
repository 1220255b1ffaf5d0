package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkStages gives the CPU time of each stage of the largest scrape, and of
// its floor: work that the stage cannot do without. It also serves for profiles,
// of which the binary has none.
func BenchmarkStages(b *testing.B) {
	cluster := largeCluster(guests)
	cluster.Tick()
	dir := cluster.Write(b, b.TempDir())
	e := stacktest.Launch(b, &config.Config{
		Proxmox:    []config.Proxmox{{Dir: dir, MaxSampleAge: new(config.Duration(0))}},
		Kubernetes: []config.Kubernetes{{Dumps: config.List{writeDump(b, 5_000, 150_000, 20_000)}}},
	})
	e.Sources.Await(b.Context(), func(health.Progress) {})
	needs := e.Collectors.Needs()
	snapshot := e.Sources.Snapshot(b.Context(), needs)
	summary := stacktest.Summary(snapshot)
	collectors := collector.New(func(string) bool { return true }, time.Now)
	scrape := collectors.Scrape(snapshot, summary)
	var text bytes.Buffer
	rig.Must(b, scrape.Encode(&text, expo.Text{}))
	values := valuesIn(text.String())
	b.Logf("%d series in %d MB", len(values), text.Len()/1e6)

	needs.Placement = false
	stage(b, "read", func() { e.Sources.Snapshot(b.Context(), needs) })
	stage(b, "read-floor", func() {
		var data []byte
		for _, name := range []string{".vmlist", ".vmlist", ".rrd", ".rrd"} { // two copies must agree
			data, _ = os.ReadFile(filepath.Join(dir, name))
		}
		for field := range bytes.SplitSeq(data, []byte(":")) {
			if len(field) > 0 && field[0] <= '9' && len(field) < 20 {
				_, _ = strconv.ParseFloat(string(field), 64)
			}
		}
	})
	stage(b, "join", func() { placement.Place(snapshot.Proxmox, snapshot.Kubernetes, nil) })
	stage(b, "join-floor", func() { matchUUIDs(b, snapshot) })
	stage(b, "fill", func() { _ = scrape.Encode(closed{}, expo.Text{}) })
	catalog := expo.NewCatalog("")
	subject := catalog.Subject("cluster", "object")
	gauge := subject.Gauge("gauge", "", "label")
	ready := catalog.Scrape(func(w *expo.Writer) {
		o := subject.Of(w, "a", "b")
		for _, value := range values {
			o.Set(gauge, value, "c")
		}
	})
	stage(b, "fill-floor", func() { _ = ready.Encode(closed{}, expo.Text{}) })
	encode := stageFrom(b, "encode", func(out *stopwatch) { rig.Must(b, scrape.Encode(out, expo.Text{})) })
	buffer := make([]byte, 64<<10)
	stage(b, "encode-floor", func() {
		for chunk := range slices.Chunk(text.Bytes(), len(buffer)) {
			copy(buffer, chunk)
		}
		for _, value := range values {
			strconv.AppendInt(buffer[:0], int64(value), 10)
		}
	})
	compressor := expo.NewGzip()
	stage(b, "compress", func() {
		compressor.Reset(io.Discard)
		_, err := compressor.Write(text.Bytes())
		rig.Must(b, errors.Join(err, compressor.Close()))
	})
	stage(b, "compress-floor", func() { crc32.ChecksumIEEE(text.Bytes()) })
	// The last three stages together. The guests' readings differ from one scrape to the next.
	cluster.Tick()
	cluster.WriteStatistics(b, dir)
	inTurn := []expo.Scrape{scrape, collectors.Scrape(e.Sources.Snapshot(b.Context(), e.Collectors.Needs()), summary)}
	answerTo := func(out io.Writer) {
		slices.Reverse(inTurn)
		compressor.Reset(io.Discard)
		rig.Must(b, errors.Join(inTurn[0].Encode(out, expo.Text{}), compressor.Close()))
	}
	stage(b, "answer", func() { answerTo(compressor) })
	stage(b, "answer-without-reuse", func() { answerTo(struct{ io.Writer }{compressor}) })
	stage(b, "simulate", func() { stacktest.Summary(snapshot) })
	stage(b, "collect-garbage", runtime.GC)

	// Last, as its families fill the heap. It is given them ready-made, and checks no name.
	registry := prometheus.NewRegistry()
	registry.MustRegister(scrape)
	families, err := registry.Gather()
	rig.Must(b, err)
	format := expfmt.NewFormat(expfmt.TypeTextPlain).WithEscapingScheme(model.NoEscaping)
	byLibrary := stage(b, "encode-by-expfmt", func() {
		rig.Must(b, expo.EncodeFamilies(bufio.NewWriterSize(io.Discard, len(buffer)), format, families))
	})
	if min(encode, byLibrary) > 0 { // -bench can leave either out
		b.Run("expfmt-over-encode", func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(byLibrary)/float64(encode), "times")
		})
	}
}

// BenchmarkReadAPI is the read stage for 10,000 guests over the API.
func BenchmarkReadAPI(b *testing.B) {
	api := pvetest.NewServer(b, largeCluster(guests))
	// A recorded reply keeps all but the test server's TLS out of the time.
	resources := api.Reply("/cluster/resources")
	api.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			hit := r.URL.Path == "/api2/json/cluster/resources"
			if hit {
				_, _ = w.Write(resources)
			}
			return hit
		}
	})
	e := stacktest.Launch(b, stacktest.API(api, "pve00"))
	e.Sources.Snapshot(b.Context(), e.Collectors.Needs())
	e.Sources.Close() // which ends only the lookups
	stage(b, "read", func() { e.Sources.Snapshot(b.Context(), e.Collectors.Needs()) })
	stage(b, "read-floor", func() { json.Valid(resources) })
}

// stage reports the least CPU time of some runs, and their garbage, which is not collected meanwhile.
func stage(b *testing.B, name string, run func()) time.Duration {
	b.Helper()
	return stageFrom(b, name, func(*stopwatch) { run() })
}

// stageFrom is stage for a run whose time counts from its first write, if it makes one.
func stageFrom(b *testing.B, name string, run func(*stopwatch)) (least time.Duration) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		var times []time.Duration
		var before, after runtime.MemStats
		for first := ownCPU(b); len(times) < 10*b.N && ownCPU(b)-first < 2*time.Second; {
			runtime.ReadMemStats(&before)
			watch := &stopwatch{b: b, start: ownCPU(b)}
			run(watch)
			times = append(times, ownCPU(b)-watch.start)
			runtime.ReadMemStats(&after)
		}
		least = slices.Min(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(least.Seconds()*1000, "cpu-ms")
		b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/(1<<20), "garbage-MiB")
	})
	return least
}

// stopwatch starts again at its first write, which is when a scrape has been filled.
type stopwatch struct {
	b       *testing.B
	start   time.Duration
	written bool
}

func (s *stopwatch) Write(data []byte) (int, error) {
	if !s.written {
		s.start, s.written = ownCPU(s.b), true
	}
	return len(data), nil
}

func ownCPU(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	rig.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// closed ends a scrape at its first write, when it has been filled.
type closed struct{}

func (closed) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func valuesIn(scrape string) (values []float64) {
	for line := range strings.Lines(scrape) {
		if value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], 64); err == nil && line[0] != '#' {
			values = append(values, value)
		}
	}
	return values
}

func matchUUIDs(b *testing.B, s *stack.Snapshot) {
	b.Helper()
	all := s.Proxmox[0].Cluster.Guests
	uuids := make(map[string]bool, len(all))
	for i := range all {
		uuids[all[i].Config.UUID] = true
	}
	for _, n := range s.Kubernetes[0].Nodes {
		if !uuids[n.System.SystemUUID] {
			b.Fatal("no guest for ", n.Name)
		}
	}
}

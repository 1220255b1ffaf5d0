package expo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// sampleScrape has each kind of declaration, with the texts as label values.
func sampleScrape(texts []string, values []float64) Scrape {
	c := NewCatalog("test_")
	thing, sparse, bare := c.Subject("z", "a"), c.Subject("left", "right").Sparse(), c.Subject()
	var (
		gauge      = thing.Gauge("gauge", "A \"help\" with a \\ and a\nline end.", "m")
		counter    = thing.Counter("counter_total", "A counter.")
		either     = sparse.Gauge("either", "One label or none.")
		alone      = bare.Gauge("alone", "No label.")
		spread     = thing.Histogram("spread", "A histogram.", []float64{0.5, 1, 2e6})
		bareSpread = bare.Histogram("bare_spread", "A histogram with no label.", []float64{1})
	)
	thing.Gauge("never", "No sample.")
	return c.Scrape(func(w *Writer) {
		for i, text := range texts {
			o := thing.Of(w, text, strconv.Itoa(i))
			o.Set(gauge, values[i%len(values)], text)
			o.Set(counter, values[(i+1)%len(values)])
			if n := uint64(i); i%500 == 0 {
				o.Histogram(spread, Histogram{Count: n * n * n, Sum: values[i%len(values)], Buckets: []uint64{0, n, n * n}})
			}
		}
		for _, labels := range [][]string{{"", ""}, {"l", ""}, {"", "r"}} {
			o := sparse.Of(w, labels...)
			o.Set(either, 1)
		}
		o := bare.Of(w)
		o.Set(alone, values[0])
		o.Histogram(bareSpread, Histogram{Count: 3, Sum: 4.5, Buckets: []uint64{2}})
	})
}

func gather(t testing.TB, s Scrape) []*dto.MetricFamily {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(s)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	return families
}

// lines returns the families as expfmt writes them, in an order of their own.
func lines(t testing.TB, families []*dto.MetricFamily) []string {
	t.Helper()
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			t.Fatal(err)
		}
	}
	return slices.Sorted(strings.Lines(text.String()))
}

func wantSameAsClientGolang(t *testing.T, s Scrape) {
	t.Helper()
	want := lines(t, gather(t, s))
	var text, binary bytes.Buffer
	if err := errors.Join(s.Encode(&text, Text{}), s.Encode(&binary, Protobuf{})); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, slices.Sorted(strings.Lines(text.String()))); diff != "" {
		t.Errorf("text (-client_golang +ours):\n%s", diff)
	}
	var families []*dto.MetricFamily
	for decoder := expfmt.NewDecoder(&binary, expfmt.NewFormat(expfmt.TypeProtoDelim)); ; {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		families = append(families, family)
	}
	if diff := cmp.Diff(want, lines(t, families)); diff != "" {
		t.Errorf("protobuf (-client_golang +ours):\n%s", diff)
	}
}

func TestBothOutputsAgree(t *testing.T) {
	pieces := []string{"", "a", `"`, `\`, "\n", `\n`, ",", "}", "{", " ", "\r", "\x00", "\xff", "\xe2\x82", "名", "\u202e", strings.Repeat("long", 5000)}
	values := []float64{0, math.Copysign(0, -1), 1, -1, 999_999, 1e6, -1e6, 1 << 53, 1e15 - 1, 1e15, 1_200_000, 1e21, 0.1, 1e-7, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	r := rand.New(rand.NewPCG(2026, 1226))
	texts := slices.Clone(pieces)
	for range 600 {
		texts = append(texts, pieces[r.IntN(len(pieces))]+pieces[r.IntN(len(pieces))]+pieces[r.IntN(len(pieces))])
		values = append(values, math.Float64frombits(r.Uint64()), float64(r.Int64()>>r.IntN(64)))
	}
	wantSameAsClientGolang(t, sampleScrape(texts, values))
}

func FuzzEncode(f *testing.F) {
	f.Add("a\"\\\n", 1.5)
	f.Fuzz(func(t *testing.T, text string, value float64) {
		wantSameAsClientGolang(t, sampleScrape([]string{text}, []float64{value}))
	})
}

// BenchmarkEncode sets the fast writer, which has to collect its samples first, beside
// expfmt, which is given its families ready-made.
func BenchmarkEncode(b *testing.B) {
	var texts []string
	for i := range 50_000 {
		texts = append(texts, fmt.Sprint("worker-", i/20))
	}
	s := sampleScrape(texts, []float64{1, 0, 0.3472, 8 << 30, 81_234_567_891, 4})
	families := gather(b, s)
	for name, kind := range map[string]expfmt.FormatType{"text": expfmt.TypeTextPlain, "protobuf": expfmt.TypeProtoDelim} {
		format := expfmt.NewFormat(kind).WithEscapingScheme(model.NoEscaping)
		measure := func(writer string, encode func() error) {
			b.Run(name+"/"+writer, func(b *testing.B) {
				for b.Loop() {
					if err := encode(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*2*len(texts)), "ns/series")
			})
		}
		measure("fast", func() error { return s.Encode(io.Discard, EncodingOf(format)) })
		measure("expfmt", func() (err error) {
			encoder := expfmt.NewEncoder(bufio.NewWriterSize(io.Discard, flushSize), format)
			for _, family := range families {
				err = errors.Join(err, encoder.Encode(family))
			}
			return err
		})
	}
}

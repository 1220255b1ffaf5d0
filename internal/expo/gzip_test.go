package expo

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// thing is an object with a series in each of several families.
type thing struct {
	name, zone, state string
	size, load        float64
}

// things declares their metrics in a catalog of its own, as a fresh process would.
func things(all *[]thing) Scrape {
	c := NewCatalog("test_")
	subject, sparse := c.Subject("name"), c.Subject("name", "zone").Sparse()
	var (
		info   = subject.Gauge("a_info", "Labels alone.", "state")
		load   = subject.Gauge("b_load", "Changes often.")
		size   = subject.Gauge("c_size", "Changes seldom.")
		zoned  = sparse.Gauge("d_zoned", "Has a label or not.")
		spread = subject.Histogram("e_spread", "Its count stays the same.", []float64{1})
		listed = subject.Gauge("b_listed", "From a memo.")
		placed = subject.Gauge("f_placed", "From a memo, and often without a series.", "zone")
	)
	type place struct{ name, zone string }
	memo := NewMemo(func(w *Writer, p place) {
		o := subject.Of(w, p.name)
		o.Set(listed, 1)
		o.Named(placed, p.zone)
	})
	return c.Scrape(func(w *Writer) {
		var places []place
		for _, t := range *all {
			places = append(places, place{t.name, t.zone})
			o := subject.Of(w, t.name)
			o.Named(info, t.state)
			o.Set(load, t.load)
			o.Set(size, t.size)
			o.Histogram(spread, Histogram{Count: 1, Sum: t.load, Buckets: []uint64{1}})
			o = sparse.Of(w, t.name, t.zone)
			o.Set(zoned, 1)
		}
		memo.Fill(w, places)
	})
}

func someThings() []thing {
	all := make([]thing, minPieceSamples+3)
	for i := range all {
		all[i] = thing{name: fmt.Sprint("thing-", i), state: "up", size: float64(i)}
	}
	return all
}

// changeThings does one thing at random, which is often nothing.
func changeThings(all []thing, random *rand.Rand) []thing {
	// The first and the last are where a comparison could go wrong.
	i := []int{0, len(all) - 1, random.IntN(len(all))}[random.IntN(3)]
	words := []string{"", "up", "down", "pu"}
	switch t := &all[i]; random.IntN(16) {
	case 0:
		t.state = words[random.IntN(len(words))]
	case 1:
		t.zone = words[random.IntN(len(words))]
	case 2:
		t.size = []float64{0, math.Copysign(0, -1), math.NaN(), 1}[random.IntN(4)]
	case 3, 4:
		t.load = random.Float64()
	case 5:
		t.name += "x"
	case 6:
		return slices.Delete(all, i, i+1)
	case 7:
		return append(all, thing{name: fmt.Sprint("new-", random.Int()), state: "up"})
	case 8:
		all[0].name, t.name = t.name, all[0].name
	}
	return all
}

// inflated encodes to g between two other texts, as a server does, and reads the result with the standard library, which checks the CRC.
func inflated(t *testing.T, g *Gzip, s Scrape, encoding Encoding) []byte {
	t.Helper()
	var compressed bytes.Buffer
	g.Reset(&compressed)
	fmt.Fprint(g, "# HELP test_a_info before\n")
	encodeErr := s.Encode(g, encoding)
	fmt.Fprint(g, "# HELP test_a_info after\n")
	if err := errors.Join(encodeErr, g.Close()); err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(&compressed)
	if err != nil {
		t.Fatal(err)
	}
	reader.Multistream(false)
	data, err := io.ReadAll(reader)
	if err != nil || compressed.Len() > 0 {
		t.Fatalf("%v, and %d bytes are left over", err, compressed.Len())
	}
	return data
}

type failingWriter struct{ room int }

func (w *failingWriter) Write(data []byte) (int, error) {
	if w.room -= len(data); w.room < 0 {
		return 0, io.ErrClosedPipe
	}
	return len(data), nil
}

func TestReusedFamiliesAreThoseOfAFreshProcess(t *testing.T) {
	random := rand.New(rand.NewPCG(25, 0))
	all := someThings()
	running, g := things(&all), NewGzip()
	var encoding Encoding = Text{}
	for round := range 400 {
		all = changeThings(all, random)
		// Other uses of the catalog come between.
		switch random.IntN(20) {
		case 0:
			encoding = []Encoding{Text{}, Protobuf{}}[random.IntN(2)]
		case 1:
			gather(t, running)
		case 2:
			_ = running.Encode(io.Discard, encoding)
		case 3:
			g.Reset(&failingWriter{random.IntN(4000)})
			_ = running.Encode(g, encoding)
		case 4:
			_ = running.catalog.Scrape(func(*Writer) {}).Encode(io.Discard, encoding)
		}
		want := bytes.NewBufferString("# HELP test_a_info before\n")
		if err := things(&all).Encode(want, encoding); err != nil {
			t.Fatal(err)
		}
		want.WriteString("# HELP test_a_info after\n")
		if !bytes.Equal(inflated(t, g, running, encoding), want.Bytes()) {
			t.Fatalf("round %d differs", round)
		}
	}
}

// countingText counts the samples that are encoded.
type countingText struct {
	Text
	samples *int
}

func (c countingText) appendSample(out []byte, w *Writer, m *Metric, labels []pairID, value float64) []byte {
	*c.samples++
	return c.Text.appendSample(out, w, m, labels, value)
}

func TestOnlyFamiliesThatChangedAreEncodedAgain(t *testing.T) {
	all := someThings()
	s, g, encoding := things(&all), NewGzip(), countingText{samples: new(int)}
	inflated(t, g, s, encoding)
	inflated(t, g, s, encoding)
	*encoding.samples = 0
	all[0].state = "down" // a new pair, which gives all later ones another number
	inflated(t, g, s, encoding)
	if *encoding.samples != len(all) {
		t.Errorf("%d samples were encoded, want the %d of one family", *encoding.samples, len(all))
	}
}

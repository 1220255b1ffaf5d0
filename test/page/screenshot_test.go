package page

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// TestScreenshot makes the README's picture. If PVESTACK_README_SCREENSHOT names a file, it saves it there.
func TestScreenshot(t *testing.T) {
	const width, maxSize = 1320, 120 << 10
	b := newBrowser(t)
	run(b, chromedp.EmulateViewport(width, 900))
	b.follow(chromedp.Navigate(rig.StartExporter(t, "--demo").URL))
	run(b, chromedp.EmulateViewport(width, run(b, chromedp.Evaluate[int64](`Math.ceil(document.querySelector(".hosts").getBoundingClientRect().bottom) + 16`))))
	picture, err := png.Decode(bytes.NewReader(run(b, chromedp.CaptureScreenshot())))
	rig.Must(t, err)

	var small bytes.Buffer
	rig.Must(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, withFewColors(picture)))
	if small.Len() > maxSize {
		t.Fatalf("the picture takes %d bytes", small.Len())
	}
	if path := os.Getenv("PVESTACK_README_SCREENSHOT"); path != "" {
		rig.Must(t, os.WriteFile(path, small.Bytes(), 0o644))
	}
}

// withFewColors keeps the most frequent.
func withFewColors(picture image.Image) *image.Paletted {
	bounds, counts := picture.Bounds(), map[color.RGBA]int{}
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			counts[color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)]++
		}
	}
	colors := slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	})
	var palette color.Palette
	for _, c := range colors[:min(len(colors), 24)] {
		palette = append(palette, c)
	}
	paletted := image.NewPaletted(bounds, palette)
	draw.Draw(paletted, bounds, picture, bounds.Min, draw.Src)
	return paletted
}

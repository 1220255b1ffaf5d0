package bench

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// BenchmarkCrowd gives the peak memory under many clients, over that under one.
// Each crowd has an exporter of its own.
func BenchmarkCrowd(b *testing.B) {
	for _, tenths := range []int{2, 10} {
		nodes := 500 * tenths
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			dir := pvetest.Large(hosts, 1_000*tenths).Write(b, b.TempDir())
			dump := writeDump(b, nodes, 15_000*tenths, 2_000*tenths)
			for _, crowd := range []struct {
				name    string
				clients int
				gap     time.Duration // between their starts
				client  func(b *testing.B, target string)
			}{
				{"20-at-once", 20, 0, readAll},
				{"20-in-2s", 20, 100 * time.Millisecond, readAll},
				{"40-never-read", 40, 0, neverRead},
				{"40-never-read-in-20s", 40, 500 * time.Millisecond, neverRead},
			} {
				b.Run(crowd.name, func(b *testing.B) {
					c := launch(b, nil, "--proxmox.dir="+dir, "--proxmox.max-sample-age=0s", "--kubernetes.dump="+dump)
					c.prefix, c.series = "pvestack_placement_info{", nodes
					c.await(b, time.Second)
					// What it took to read the dump goes back slowly, and would hide what scrapes take.
					scrapeInTurn(b, []*contender{c}, 10, 2*time.Second)
					resetPeak(b, c.process)
					for range 5 {
						readAll(b, c.url)
					}
					alone := peakMiB(b, c.process)
					var clients sync.WaitGroup
					for range crowd.clients {
						clients.Go(func() { crowd.client(b, c.url) })
						time.Sleep(crowd.gap)
					}
					clients.Wait()
					start := time.Now()
					readAll(b, c.url)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(float64(time.Since(start).Milliseconds()), "next-scrape-ms")
					b.ReportMetric(alone, "alone-MiB")
					b.ReportMetric(peakMiB(b, c.process)/alone, "times-alone")
				})
			}
		})
	}
}

func readAll(b *testing.B, target string) {
	b.Helper()
	resp, err := http.Get(target)
	if err != nil {
		b.Error(err)
		return
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusOK {
		b.Errorf("%s: %v", resp.Status, err)
	}
}

// neverRead asks for plain text, which no socket's buffer holds. It stays connected
// until the benchmark ends, and returns once its reply has had time to stall.
func neverRead(b *testing.B, target string) {
	b.Helper()
	u, _ := url.Parse(target) // the exporter has answered there
	conn, err := net.Dial("tcp", u.Host)
	if err != nil {
		b.Error(err)
		return
	}
	b.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: exporter\r\n\r\n", u.Path)
	time.Sleep(10 * time.Second)
}

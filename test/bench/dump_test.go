package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkDump runs report and plan on a dump, from the start of the process to its end.
func BenchmarkDump(b *testing.B) {
	baseline, hasBaseline := peer(b, "an earlier pvestack_exporter", "PVESTACK_BENCH_BASELINE")
	for _, stack := range []struct {
		name  string
		flags func(b *testing.B) []string
	}{
		{"largest", func(b *testing.B) []string {
			b.Helper()
			return fileFlags(b, largeCluster(guests), writeDump(b, 5_000, 150_000, 20_000))
		}},
		{"real-pods", func(b *testing.B) []string {
			b.Helper()
			return fileFlags(b, largeCluster(2_000), writeList(b, realObjects(1_000, 30_000)))
		}},
	} {
		b.Run(stack.name, func(b *testing.B) {
			flags := stack.flags(b)
			for _, command := range []string{"report", "plan"} {
				b.Run(command, func(b *testing.B) {
					now := runCommand(b, rig.Binary(b), command, flags)
					now.report(b, "")
					if hasBaseline {
						before := runCommand(b, baseline, command, flags)
						before.report(b, "baseline-")
						b.ReportMetric(now.seconds/before.seconds, "of-baseline-cpu")
					}
				})
			}
		})
	}
}

// commandCost is what one run of a command took.
type commandCost struct{ seconds, peakMiB float64 }

func (c commandCost) report(b *testing.B, prefix string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.seconds, prefix+"cpu-s")
	b.ReportMetric(c.peakMiB, prefix+"peak-MiB")
}

// runCommand fails unless the command gives an answer, and logs no warning about its input.
func runCommand(b *testing.B, program, command string, flags []string) commandCost {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, append([]string{command, "--timeout=10m"}, flags...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	rig.Must(b, cmd.Start())
	peak := followPeak(cmd.Process.Pid)
	err := cmd.Wait()
	state := cmd.ProcessState
	if code := state.ExitCode(); code != 0 && code != 1 || stdout.Len() == 0 || bytes.Contains(stderr.Bytes(), []byte("dump.json")) {
		b.Fatalf("%v: %v\n%.2000s\n%.2000s", cmd, err, &stdout, &stderr)
	}
	return commandCost{(state.UserTime() + state.SystemTime()).Seconds(), peak}
}

// followPeak returns the peak memory of a process when that ends. The figure that Wait gives is of no use:
// Linux starts it at the peak of the parent.
func followPeak(pid int) (last float64) {
	for {
		peak, err := peakOfProcess(pid)
		if err != nil {
			return last
		}
		last = peak
		time.Sleep(5 * time.Millisecond)
	}
}

func realObjects(nodes, pods int) iter.Seq[any] {
	return func(yield func(any) bool) {
		for i := range nodes {
			if !yield(realNode(i)) {
				return
			}
		}
		for i := range pods {
			if !yield(admittedPod(i, nodes)) {
				return
			}
		}
	}
}

// writeList saves objects as kubectl get -o json prints them: in one List, with sorted keys and an indent of four spaces.
func writeList(b *testing.B, objects iter.Seq[any]) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "dump.json")
	file, err := os.Create(path)
	rig.Must(b, err)
	out := bufio.NewWriter(file)
	fmt.Fprint(out, "{\n    \"apiVersion\": \"v1\",\n    \"items\": [")
	const indent = "        "
	separator := ""
	for object := range objects {
		text, err := json.Marshal(object)
		rig.Must(b, err)
		var sorted map[string]any
		rig.Must(b, json.Unmarshal(text, &sorted))
		text, err = json.MarshalIndent(sorted, indent, "    ")
		rig.Must(b, err)
		fmt.Fprintf(out, "%s\n%s%s", separator, indent, text)
		separator = ","
	}
	fmt.Fprint(out, "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n")
	rig.Must(b, out.Flush())
	rig.Must(b, file.Close())
	return path
}

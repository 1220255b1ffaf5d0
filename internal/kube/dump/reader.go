package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// JSON is read as a stream, but a YAML document takes some 30 times its size in memory.
const (
	maxJSONSize = 4 << 30
	maxYAMLSize = 64 << 20
)

// logsHeading starts each container's log in the output of kubectl cluster-info dump.
const logsHeading = "==== START logs"

var (
	errEmpty       = errors.New("it is empty, as a running or failed kubectl leaves it, and so holds no object")
	errClusterInfo = errors.New("it is the output of kubectl cluster-info dump, which has logs between the objects")
)

// reader feeds the objects of one file to their sinks.
type reader struct {
	file    Path
	feeds   []store.Feed
	tracker *health.Tracker

	found      map[string]bool // the parts that the file speaks of
	skipped    []skippedItem   // those whose kind, and so whose part, cannot be told
	hasObjects bool            // something in it is a Kubernetes object, of whatever kind
}

type skippedItem struct {
	where string
	err   error
}

// rawItem is an object as JSON, and the line where it starts.
type rawItem struct {
	raw    json.RawMessage
	line   int
	header *header // nil unless it has been scanned
	nested bool    // in a list within a list, as jq --slurp makes
}

func (r *reader) read() error {
	if err := r.decode(); err != nil {
		return explainFile(r.file, err)
	}
	// A support bundle has such files beside those of kubectl.
	if !r.hasObjects && len(r.skipped) > 0 {
		r.skipped = nil
		r.tracker.Warn(r.file.Path, "Ignored a file that holds no Kubernetes object", "file", r.file.Path)
	}
	return nil
}

func (r *reader) decode() error {
	f, err := r.file.FS.Open(r.file.Name)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	text := bufio.NewReader(textfile.Decode(bufio.NewReaderSize(f, 64<<10)))
	start, err := text.Peek(text.Size()) // a short file is no error, and others come again
	start = bytes.TrimSpace(start)
	if len(start) == 0 && errors.Is(err, io.EOF) {
		return errEmpty
	}

	limit, read := int64(maxYAMLSize), r.readYAML
	if len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		limit, read = maxJSONSize, r.readJSON
	}
	if info.Size() > limit {
		return &textfile.TooLargeError{Limit: limit}
	}
	return read(textfile.Limit(text, limit))
}

// take feeds an item to its sink. It returns false if the item names no kind
// and list does not either, as in a typed list whose kind has yet to come.
func (r *reader) take(item rawItem, list metav1.TypeMeta) bool {
	header, err := item.readHeader()
	if err != nil {
		r.skip(item.line, err)
		return true
	}
	if header.Kind == "" {
		header.TypeMeta = itemType(list)
	}
	r.hasObjects = r.hasObjects || header.Metadata.Name != ""
	f, ok := r.feedOf(header.TypeMeta)
	switch {
	case header.Kind == "":
		return false
	case strings.HasSuffix(header.Kind, "List") && item.nested:
		r.skip(item.line, errors.New("its lists are nested too deeply"))
	case strings.HasSuffix(header.Kind, "List"):
		inner := make([]rawItem, len(header.Items))
		for i, raw := range header.Items {
			inner[i] = rawItem{raw: raw, line: item.line, nested: true}
		}
		r.takeRest(inner, header.TypeMeta)
	case ok:
		if meta, err := f.Sink.Put(store.Object{Raw: item.raw}); err != nil {
			where := r.where(item.line)
			r.tracker.Skip(f.Part, where, where, fmt.Errorf("%s %s: %w", f.Kind, store.Key{Namespace: meta.Namespace, Name: meta.Name}, err))
		}
	}
	return true
}

// takeRest feeds the items that take put off, now that their list's kind is known.
func (r *reader) takeRest(items []rawItem, list metav1.TypeMeta) {
	r.feedOf(itemType(list)) // an empty typed list still says that there are none
	for _, item := range items {
		if !r.take(item, list) {
			r.skip(item.line, errors.New("it names no kind"))
		}
	}
}

func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: strings.TrimSuffix(list.Kind, "List")}
}

// feedOf finds the feed of a kind, and notes that the file has it. The group
// must match too: Agones also has a GameServer.
func (r *reader) feedOf(t metav1.TypeMeta) (store.Feed, bool) {
	r.hasObjects = r.hasObjects || t.Kind != ""
	wanted, _, _ := strings.Cut(cmp.Or(t.APIVersion, "v1"), "/")
	for _, f := range r.feeds {
		group, _, _ := strings.Cut(f.APIVersion, "/")
		if f.Kind == t.Kind && group == wanted {
			r.found[f.Part] = true
			return f, true
		}
	}
	return store.Feed{}, false
}

func (r *reader) skip(line int, err error) {
	r.skipped = append(r.skipped, skippedItem{r.where(line), err})
}

func (r *reader) where(line int) string {
	return fmt.Sprintf("%s:%d", r.file.Path, line)
}

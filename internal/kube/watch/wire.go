package watch

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// client-go decodes a whole list before it hands over the first item, copies
// each watch event three times, and lets one bad object fail its neighbours.
// Here, objects are cut out of the reply and left for their sink to decode.

const (
	// A page of real pods is 4 MiB.
	maxPageSize = 64 << 20

	protobufType = "application/vnd.kubernetes.protobuf"
)

// Field numbers of k8s.io/apimachinery's generated.proto files.
const (
	envelopeRaw  = 2 // of runtime.Unknown
	extensionRaw = 1 // of runtime.RawExtension
	listMetadata = 1 // of any list
	eventType    = 1 // of metav1.WatchEvent
	eventObject  = 2
)

func isProtobuf(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), protobufType)
}

// content returns one field of a protobuf message.
func content(message []byte, want protowire.Number) ([]byte, error) {
	var found []byte
	err := store.EachField(message, func(number protowire.Number, _, content []byte) error {
		if number == want {
			found = content
		}
		return nil
	})
	return found, err
}

// unwrap takes an object out of the envelope, a runtime.Unknown, that protobuf replies put it in.
func unwrap(data []byte, protobuf bool) (store.Object, error) {
	if !protobuf {
		return store.Object{Raw: data}, nil
	}
	envelope, ok := bytes.CutPrefix(data, []byte("k8s\x00"))
	if !ok {
		return store.Object{}, errors.New("no protobuf envelope")
	}
	raw, err := content(envelope, envelopeRaw)
	return store.Object{Raw: raw, Protobuf: true}, err
}

// readBody reads a reply that is one object into buffer.
func readBody(resp *http.Response, buffer *bytes.Buffer, limit int64) (store.Object, error) {
	if resp.ContentLength > limit {
		return store.Object{}, tooLarge(limit)
	}
	buffer.Reset()
	if _, err := buffer.ReadFrom(textfile.Limit(resp.Body, limit)); err != nil {
		if errors.As(err, new(*textfile.TooLargeError)) {
			return store.Object{}, tooLarge(limit)
		}
		return store.Object{}, err
	}
	o, err := unwrap(buffer.Bytes(), isProtobuf(resp))
	return o, malformed(err)
}

// eachItem calls visit for each item of a list, and returns the list's metadata.
func eachItem(list store.Object, visit func(store.Object)) (metav1.ListMeta, error) {
	var page struct {
		Kind  string            `json:"kind"`
		Meta  metav1.ListMeta   `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}
	if list.Protobuf {
		err := store.EachField(list.Raw, func(number protowire.Number, _, content []byte) error {
			if number == listMetadata {
				return page.Meta.Unmarshal(content)
			}
			visit(store.Object{Raw: content, Protobuf: true})
			return nil
		})
		return page.Meta, malformed(err)
	}
	err := json.Unmarshal(list.Raw, &page)
	if err == nil && !strings.HasSuffix(page.Kind, "List") {
		err = errors.New("it is not a list")
	}
	for _, item := range page.Items {
		visit(store.Object{Raw: item})
	}
	return page.Meta, malformed(err)
}

// eventStream reads the reply to a watch.
type eventStream struct {
	frames   *bufio.Scanner
	protobuf bool
}

func newEventStream(body io.Reader, protobuf bool) *eventStream {
	s := &eventStream{frames: bufio.NewScanner(body), protobuf: protobuf}
	s.frames.Buffer(make([]byte, 32<<10), store.MaxObjectSize)
	s.frames.Split(s.split)
	return s
}

// split finds one event: a line of JSON, or protobuf after its length.
func (s *eventStream) split(data []byte, atEOF bool) (int, []byte, error) {
	if s.protobuf && len(data) >= 4 {
		end := 4 + int64(binary.BigEndian.Uint32(data))
		if end > store.MaxObjectSize {
			return 0, nil, bufio.ErrTooLong
		}
		if int64(len(data)) >= end {
			return int(end), data[4:end], nil
		}
	} else if end := bytes.IndexByte(data, '\n'); !s.protobuf && end >= 0 {
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return 0, nil, nil
}

// next returns the type and object of the next event, or io.EOF after the last.
func (s *eventStream) next() (string, store.Object, error) {
	if !s.frames.Scan() {
		if errors.Is(s.frames.Err(), bufio.ErrTooLong) {
			return "", store.Object{}, tooLarge(store.MaxObjectSize)
		}
		return "", store.Object{}, cmp.Or(s.frames.Err(), io.EOF)
	}
	frame := s.frames.Bytes()
	if !s.protobuf {
		var event struct {
			Type   string          `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		err := json.Unmarshal(frame, &event)
		return event.Type, store.Object{Raw: event.Object}, malformed(err)
	}
	// A metav1.WatchEvent, whose object is a runtime.RawExtension.
	kind, kindErr := content(frame, eventType)
	extension, extensionErr := content(frame, eventObject)
	raw, rawErr := content(extension, extensionRaw)
	o, err := unwrap(raw, true)
	return string(kind), o, malformed(cmp.Or(kindErr, extensionErr, rawErr, err))
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return health.Errorf(health.Malformed, fixServer, "cannot decode the API server's reply: %v", err)
}

func tooLarge(limit int64) error {
	return health.Errorf(health.TooLarge, fixServer, "the API server's reply is %v", &textfile.TooLargeError{Limit: limit})
}

package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// jsonStream reads JSON documents one list item at a time, and knows its line.
type jsonStream struct {
	*json.Decoder
	source  io.Reader
	ahead   bytes.Buffer // read by the decoder, but not counted yet
	counted int64
	line    int
}

// Read keeps what the decoder reads, so that lines can be counted.
func (d *jsonStream) Read(p []byte) (int, error) {
	if d.ahead.Len() > store.MaxObjectSize {
		return 0, fmt.Errorf("one object is %v", &textfile.TooLargeError{Limit: store.MaxObjectSize}) //nolint:errorlint // the fix for a large file does not apply
	}
	n, err := d.source.Read(p[:min(len(p), 64<<10)])
	d.ahead.Write(p[:n])
	return n, err
}

// currentLine returns the line of the end of the last token or value.
func (d *jsonStream) currentLine() int {
	d.line += bytes.Count(d.ahead.Next(int(d.InputOffset()-d.counted)), []byte("\n"))
	d.counted = d.InputOffset()
	return d.line
}

func (d *jsonStream) value() (rawItem, error) {
	var raw json.RawMessage
	err := d.Decode(&raw)
	return rawItem{raw: raw, line: d.currentLine() - bytes.Count(raw, []byte("\n"))}, err
}

// skipSeparators passes over the dashes that YAML puts between documents. It
// takes a new decoder, since the old one has read ahead.
func (d *jsonStream) skipSeparators() {
	for d.More() {
		d.currentLine()
		if !bytes.HasPrefix(d.ahead.Bytes(), []byte("-")) {
			return
		}
		d.source = io.MultiReader(bytes.NewReader(bytes.Clone(bytes.TrimLeft(d.ahead.Bytes(), "-"))), d.source)
		d.ahead.Reset()
		d.Decoder, d.counted = json.NewDecoder(d), 0
	}
}

func (r *reader) readJSON(text io.Reader) error {
	d := &jsonStream{source: text, line: 1}
	d.Decoder = json.NewDecoder(d)
	for {
		d.skipSeparators()
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case token == json.Delim('{'):
			err = r.readJSONDocument(d)
		case token == json.Delim('['):
			var rest []rawItem
			rest, err = r.readJSONItems(d, metav1.TypeMeta{})
			r.takeRest(rest, metav1.TypeMeta{})
		case err == nil:
			err = errors.New("want an object or a list")
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		if err == nil {
			continue
		}
		line := d.currentLine()
		if bytes.HasPrefix(bytes.TrimSpace(d.ahead.Bytes()), []byte(logsHeading[:1])) { // the decoder may have read no more
			return errClusterInfo
		}
		return fmt.Errorf("after line %d: %w", line, err)
	}
}

// readJSONDocument reads the rest of an object, which may turn out to be a list.
func (r *reader) readJSONDocument(d *jsonStream) error {
	line, isList := d.currentLine(), false
	fields := map[string]json.RawMessage{}
	typeMeta := func() (t metav1.TypeMeta) {
		// Either may be missing or no string, and is then empty.
		_, _ = json.Unmarshal(fields["kind"], &t.Kind), json.Unmarshal(fields["apiVersion"], &t.APIVersion)
		return t
	}
	var rest []rawItem
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name != "items" {
			item, err := d.value()
			if err != nil {
				return err
			}
			fields[name] = item.raw
			continue
		}
		isList = true
		token, err = d.Token()
		if token == json.Delim('[') {
			rest, err = r.readJSONItems(d, typeMeta())
		} else if err == nil && token != nil {
			err = errors.New("items is not a list")
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil {
		return err
	}
	if isList {
		r.takeRest(rest, typeMeta())
		return nil
	}
	raw, err := json.Marshal(fields)
	r.takeRest([]rawItem{{raw: raw, line: line}}, metav1.TypeMeta{})
	return err
}

// readJSONItems reads the rest of an array, and returns the items that must wait for a kind.
func (r *reader) readJSONItems(d *jsonStream, list metav1.TypeMeta) (rest []rawItem, err error) {
	for d.More() {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		if !r.take(item, list) {
			rest = append(rest, item)
		}
	}
	_, err = d.Token()
	return rest, err
}

package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube/jsonscan"
)

// readJSON reads JSON documents, and their lists one item at a time.
func (r *reader) readJSON(text io.Reader) error {
	s := &jsonStream{source: text, line: 1, lastGood: 1}
	for {
		for s.accept('-') { // YAML puts dashes between documents
		}
		next, err := s.peek()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case next == '{':
			err = r.readJSONDocument(s)
		case s.accept('['):
			var rest []rawItem
			rest, err = r.readJSONItems(s, metav1.TypeMeta{})
			r.takeRest(rest, metav1.TypeMeta{})
		case err == nil:
			if _, err = s.value(); err == nil {
				err = errors.New("want an object or a list")
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		if err == nil {
			continue
		}
		if bytes.HasPrefix(bytes.TrimSpace(s.ahead.Bytes()), []byte(logsHeading[:1])) { // the stream may have read no more
			return errClusterInfo
		}
		return fmt.Errorf("after line %d: %w", s.lastGood, err)
	}
}

// readJSONDocument reads an object, which may turn out to be a list.
func (r *reader) readJSONDocument(s *jsonStream) error {
	line := s.line
	if h, size, ok := scanHeader(s.ahead.Bytes()); ok {
		r.takeRest([]rawItem{{raw: s.pass(size), line: line, header: &h}}, metav1.TypeMeta{})
		return nil
	}

	d := jsonDocument{}
	s.pass(1)
	for first := true; !s.accept('}'); first = false {
		if !first && !s.accept(',') {
			return s.unexpected(" after object key:value pair")
		}
		if err := r.readJSONMember(s, &d); err != nil {
			return err
		}
	}
	if d.isList {
		r.takeRest(d.rest, d.TypeMeta)
		return nil
	}
	r.takeRest([]rawItem{{raw: slices.Concat([]byte("{"), bytes.Join(d.members, []byte(",")), []byte("}")), line: line}}, metav1.TypeMeta{})
	return nil
}

// jsonDocument is what has been read of an object.
type jsonDocument struct {
	members [][]byte // each as "key":value
	metav1.TypeMeta
	isList bool
	rest   []rawItem // the items that wait for a kind
}

func (r *reader) readJSONMember(s *jsonStream, d *jsonDocument) error {
	if next, _ := s.peek(); next != '"' {
		return s.unexpected(" looking for beginning of object key string")
	}
	quoted, err := s.value()
	if err != nil {
		return err
	}
	key, member := string(jsonscan.New(quoted).String()), slices.Concat(quoted, []byte(":"))
	if key == "items" {
		return r.readJSONList(s, d)
	}
	if !s.accept(':') {
		return s.missing("colon after object key")
	}
	value, err := s.value()
	switch key { // either may be no string, and is then empty
	case "kind":
		d.Kind = string(jsonscan.New(value).String())
	case "apiVersion":
		d.APIVersion = string(jsonscan.New(value).String())
	}
	d.members = append(d.members, append(member, value...))
	return err
}

// readJSONList reads what follows the key "items".
func (r *reader) readJSONList(s *jsonStream, d *jsonDocument) (err error) {
	d.isList = true
	if !s.accept(':') {
		return s.unexpected(" after object key")
	}
	if s.accept('[') {
		d.rest, err = r.readJSONItems(s, d.TypeMeta)
		return err
	}
	if !s.accept('{') {
		if value, err := s.value(); err != nil || string(value) == "null" {
			return err
		}
	}
	return errors.New("items is not a list")
}

// readJSONItems reads the rest of an array, and returns the items that must wait for a kind.
func (r *reader) readJSONItems(s *jsonStream, list metav1.TypeMeta) (rest []rawItem, err error) {
	for first := true; !s.accept(']'); first = false {
		if !first && !s.accept(',') {
			return nil, s.missing("comma after array element")
		}
		item, err := s.item()
		if err != nil {
			return nil, err
		}
		if !r.take(item, list) {
			item.raw = bytes.Clone(item.raw)
			rest = append(rest, item)
		}
	}
	return rest, nil
}

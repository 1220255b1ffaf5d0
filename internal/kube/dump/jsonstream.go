package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/pvestack/pvestack_exporter/internal/kube/jsonscan"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// readSize holds many objects, since one that a read cuts in two is scanned again.
const readSize = 1 << 20

// jsonStream reads JSON one value at a time, and knows its line. It takes the
// place of json.Decoder, which goes over each value twice, a byte at a time.
type jsonStream struct {
	source io.Reader
	err    error        // why the source has no more
	ahead  bytes.Buffer // read from the source, and not passed yet
	line   int
	// lastGood is the line that an error names. It leaves out the white space before a bad value, or before the end.
	lastGood int
}

// readMore reports whether it has added anything to what is ahead.
func (s *jsonStream) readMore() bool {
	if s.err != nil {
		return false
	}
	if s.ahead.Len() > store.MaxObjectSize {
		//nolint:errorlint // the fix for a large file does not apply
		s.err = fmt.Errorf("one object is %v", &textfile.TooLargeError{Limit: store.MaxObjectSize})
		return false
	}
	var n int64
	n, s.err = io.CopyN(&s.ahead, s.source, int64(min(max(readSize, s.ahead.Len()), store.MaxObjectSize+1-s.ahead.Len())))
	return n > 0
}

// pass returns the next bytes, which are good until the stream's next call.
func (s *jsonStream) pass(size int) []byte {
	passed := s.ahead.Next(size)
	s.line += bytes.Count(passed, []byte("\n"))
	s.lastGood = s.line
	return passed
}

// peek passes over white space, and returns the next byte.
func (s *jsonStream) peek() (byte, error) {
	if err := s.skipSpace(); err != nil {
		return 0, err
	}
	s.lastGood = s.line
	return s.ahead.Bytes()[0], nil
}

// skipSpace fails if nothing but white space is left.
func (s *jsonStream) skipSpace() error {
	for {
		in := jsonscan.New(s.ahead.Bytes())
		in.Peek()
		s.line += bytes.Count(s.ahead.Next(in.Offset()), []byte("\n"))
		if s.ahead.Len() > 0 {
			return nil
		}
		if !s.readMore() {
			return s.err
		}
	}
}

// accept passes over c if that comes next.
func (s *jsonStream) accept(c byte) bool {
	next, err := s.peek()
	if err != nil || next != c {
		return false
	}
	s.pass(1)
	return true
}

// unexpected returns the error for the byte that comes next, in the words of encoding/json.
func (s *jsonStream) unexpected(context string) error {
	next, err := s.peek()
	return cmp.Or(err, fmt.Errorf("invalid character %q%s", next, context))
}

// missing returns the error for the lack of some punctuation, unless the stream has ended.
func (s *jsonStream) missing(what string) error {
	_, err := s.peek()
	return cmp.Or(err, errors.New("expected "+what))
}

// value returns the next value, which is good until the stream's next call.
func (s *jsonStream) value() ([]byte, error) {
	if err := s.skipSpace(); err != nil {
		return nil, err
	}
	for {
		size, err := firstValueSize(s.ahead.Bytes())
		// A number may go on in what has not been read.
		mayGoOn := errors.Is(err, io.ErrUnexpectedEOF) || size == s.ahead.Len()
		switch {
		case mayGoOn && s.readMore():
		case mayGoOn && err != nil:
			return nil, s.err
		case err != nil:
			return nil, err
		default:
			return s.pass(size), nil
		}
	}
}

func firstValueSize(text []byte) (int, error) {
	in := jsonscan.New(text)
	if in.Value(); in.OK() {
		return in.Offset(), nil
	}
	var raw json.RawMessage
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&raw)
	return len(raw), err
}

// item returns the next value, with its header if that is found on the way.
func (s *jsonStream) item() (rawItem, error) {
	if err := s.skipSpace(); err != nil {
		return rawItem{}, err
	}
	line := s.line
	if h, size, ok := scanHeader(s.ahead.Bytes()); ok {
		return rawItem{raw: s.pass(size), line: line, header: &h}, nil
	}
	raw, err := s.value()
	return rawItem{raw: raw, line: line}, err
}

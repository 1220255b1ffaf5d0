// Package jsonscan walks over JSON several times as fast as encoding/json, and explains nothing.
// It gives up on all that encoding/json refuses, and on a little more. Its callers then
// turn to encoding/json, which alone decides what is an error and how to word it.
package jsonscan

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"unicode/utf8"
)

// maxDepth is far more than any Kubernetes object needs.
const maxDepth = 200

// Scanner is a position in a text. Once it has given up, its methods return zero values.
type Scanner struct {
	text   []byte
	offset int
	depth  int
	gaveUp bool
}

// New returns a Scanner at the start of text.
func New(text []byte) *Scanner { return &Scanner{text: text} }

// OK reports whether the scanner has not given up.
func (s *Scanner) OK() bool { return !s.gaveUp }

// GiveUp ends the scan.
func (s *Scanner) GiveUp() { s.gaveUp, s.offset = true, len(s.text) }

// Offset returns how many bytes have been passed.
func (s *Scanner) Offset() int { return s.offset }

// AtEnd reports whether only white space is left.
func (s *Scanner) AtEnd() bool {
	s.Peek()
	return s.offset == len(s.text)
}

// Peek passes over white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for s.offset < len(s.text) {
		switch c := s.text[s.offset]; {
		case c > ' ':
			return c
		case c == '\n':
			s.offset++
			s.skipIndent()
		case c == ' ' || c == '\t' || c == '\r':
			s.offset++
		default:
			return c
		}
	}
	return 0
}

// skipIndent takes eight bytes at a time, since indents are half of what kubectl prints.
func (s *Scanner) skipIndent() {
	const eightSpaces = 0x2020202020202020
	for spaces := 8; spaces == 8 && s.offset+8 <= len(s.text); s.offset += spaces {
		spaces = bits.TrailingZeros64(binary.LittleEndian.Uint64(s.text[s.offset:])^eightSpaces) / 8
	}
}

// accept passes over c if that comes next, after any white space.
func (s *Scanner) accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.offset++
	return true
}

func (s *Scanner) expect(c byte) {
	if !s.accept(c) {
		s.GiveUp()
	}
}

// enter passes the start of an object or array, and reports whether it has any content.
func (s *Scanner) enter(opening, closing byte) bool {
	s.expect(opening)
	s.depth++
	if s.depth > maxDepth {
		s.GiveUp()
	}
	if s.accept(closing) {
		s.depth--
		return false
	}
	return s.OK()
}

// more passes the comma before the next member or element, or else the end of them all.
func (s *Scanner) more(closing byte) bool {
	if s.accept(',') {
		return true
	}
	s.expect(closing)
	s.depth--
	return false
}

// Members calls visit with each key of an object. Visit must pass over the key's value.
func (s *Scanner) Members(visit func(key []byte)) {
	for more := s.enter('{', '}'); more; more = s.more('}') {
		key := s.String()
		s.expect(':')
		visit(key)
	}
}

// Elements calls visit for each element of an array. Visit must pass over the element.
func (s *Scanner) Elements(visit func()) {
	for more := s.enter('[', ']'); more; more = s.more(']') {
		visit()
	}
}

// Value passes over any value, and returns it as it is written.
func (s *Scanner) Value() []byte {
	first := s.Peek()
	start := s.offset
	switch first {
	case '{':
		for more := s.enter('{', '}'); more; more = s.more('}') {
			s.quoted()
			s.expect(':')
			s.Value()
		}
	case '[':
		s.Elements(func() { s.Value() })
	case '"':
		s.quoted()
	default:
		s.literal()
	}
	if s.gaveUp {
		return nil
	}
	return s.text[start:s.offset]
}

// String passes over a string, and returns its content.
func (s *Scanner) String() []byte {
	quoted, plain := s.quoted()
	if s.gaveUp {
		return nil
	}
	if plain {
		return quoted[1 : len(quoted)-1]
	}
	var content string
	_ = json.Unmarshal(quoted, &content) // it has been checked
	return []byte(content)
}

// quoted passes over a string, and returns it with its quotes. It is plain if it is ASCII without escapes.
func (s *Scanner) quoted() (quoted []byte, plain bool) {
	s.expect('"')
	text, start := s.text, s.offset-1
	plain = true
	for i := s.offset; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			s.offset = i + 1
			return text[start:s.offset], plain
		case c == '\\':
			size := escapeSize(text[i+1:])
			if size == 0 {
				s.GiveUp()
				return nil, false
			}
			i += size
			plain = false
		case c < ' ':
			s.GiveUp()
			return nil, false
		case c >= utf8.RuneSelf:
			plain = false
		}
	}
	s.GiveUp()
	return nil, false
}

// escapeSize returns the length of the escape that follows a backslash, or 0 if it is none.
func escapeSize(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	switch text[0] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 1
	case 'u':
		if len(text) >= 5 && isHex(text[1]) && isHex(text[2]) && isHex(text[3]) && isHex(text[4]) {
			return 5
		}
	}
	return 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHex(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

// literal passes over a number, true, false or null.
func (s *Scanner) literal() {
	start, digitsOnly := s.offset, true
	for ; s.offset < len(s.text); s.offset++ {
		c := s.text[s.offset]
		if c <= ' ' || c == ',' || c == '}' || c == ']' {
			break
		}
		digitsOnly = digitsOnly && isDigit(c)
	}
	switch word := s.text[start:s.offset]; {
	case len(word) == 0:
		s.GiveUp()
	case digitsOnly && (word[0] != '0' || len(word) == 1):
	case string(word) == "true", string(word) == "false", string(word) == "null":
	case !json.Valid(word):
		s.GiveUp()
	}
}

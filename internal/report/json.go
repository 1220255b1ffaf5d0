package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Word is a name or a state. Empty is unknown, and null in JSON.
type Word string

// MarshalJSON writes unknown as null.
func (w Word) MarshalJSON() ([]byte, error) {
	if w == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(w))
}

// VMID is a guest's number. 0 is no guest, and null in JSON.
type VMID int

// MarshalJSON writes no guest as null.
func (v VMID) MarshalJSON() ([]byte, error) { return maybe.Of(float64(v)).NonZero().MarshalJSON() }

// moment returns nil for the zero time.
func moment(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

// maxIndented is the size of the largest JSON that is indented. Only programs read more, and for them it is wasted work.
const maxIndented = 1 << 20

// WriteJSON writes a report or a node's detail. A parser gets every name as it is, and a terminal gets
// no control character. If the facts cannot be encoded, it writes nothing.
func WriteJSON[T *Advice | *Backups | *Report | *Plan | *NodeReport | *NodeDetail](w io.Writer, facts T) error {
	out := &jsonPrinter{out: w}
	var err error
	if p, isPlan := any(facts).(*Plan); isPlan {
		err = encodeByRound(out, p)
	} else {
		err = json.NewEncoder(out).Encode(facts)
	}
	if err != nil {
		return err
	}
	return out.finish()
}

// encodeByRound writes what an encoder would, without a buffer for all of a large plan. Only its head can fail to be encoded.
func encodeByRound(out io.Writer, p *Plan) error {
	const end = "]}" // of the rounds, which come last, and of the plan
	head := *p
	head.Rounds = []Round{}
	start, err := json.Marshal(&head)
	if err != nil {
		return err
	}
	piece := bytes.NewBuffer(bytes.TrimSuffix(start, []byte(end)))
	for i := range p.Rounds {
		if i > 0 {
			piece.WriteByte(',')
		}
		if err := json.NewEncoder(piece).Encode(&p.Rounds[i]); err != nil {
			return err
		}
		piece.Truncate(piece.Len() - len("\n"))
		if _, err := piece.WriteTo(out); err != nil {
			return err
		}
	}
	piece.WriteString(end + "\n")
	_, err = piece.WriteTo(out)
	return err
}

// jsonPrinter takes a document in pieces of whole characters. It holds them back until it knows whether to indent them.
type jsonPrinter struct {
	out  io.Writer
	held []byte
	size int
}

func (p *jsonPrinter) Write(piece []byte) (int, error) {
	if p.size += len(piece); p.size <= maxIndented {
		p.held = append(p.held, piece...)
		return len(piece), nil
	}
	err := cmp.Or(writeEscaped(p.out, p.held), writeEscaped(p.out, piece))
	p.held = nil
	return len(piece), err
}

func (p *jsonPrinter) finish() error {
	if p.size > maxIndented {
		return nil
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, p.held, "", "  "); err != nil {
		return err
	}
	return writeEscaped(p.out, indented.Bytes())
}

// writeEscaped escapes DEL, the C1 controls and bidi overrides, which the encoder leaves as they are.
func writeEscaped(w io.Writer, data []byte) error {
	out := bufio.NewWriter(w)
	for {
		i := slices.IndexFunc(data, func(b byte) bool { return b > '~' })
		if i < 0 {
			break
		}
		r, size := utf8.DecodeRune(data[i:])
		if words.IsControl(r) {
			fmt.Fprintf(out, `%s\u%04x`, data[:i], r)
		} else {
			fmt.Fprintf(out, "%s", data[:i+size])
		}
		data = data[i+size:]
	}
	_, err := out.Write(data)
	return cmp.Or(err, out.Flush())
}

// Explained puts the reason why a node is unmatched into words.
func (w Word) Explained() string { return placement.Reason(w).Explained() }

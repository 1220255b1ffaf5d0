// Package prose holds sentences together with what they speak of, so that a page can link the
// names and set off the commands in them without parsing text.
package prose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Text is one or more sentences, or a part of one. In JSON it is a string.
type Text []Span

// Span is a piece of a Text.
type Span struct {
	Text    string
	Subject *stack.Subject // what it names; nil if it is no name
	Command bool           // it can be typed as it stands
}

// Plain returns a Text that names nothing.
func Plain(text string) Text { return Text{{Text: text}} }

// Name returns the name of a thing in the stack.
func Name(name string, subject stack.Subject) Text { return Text{{Text: name, Subject: &subject}} }

// Command returns a line for a POSIX shell whose words are quoted already.
func Command(line string) Text { return Text{{Text: line, Command: true}} }

// Format is fmt.Sprintf, without indexed arguments. An argument that is a Text keeps its names and commands.
// What the format has between backticks is a command, in which each argument is quoted for a POSIX shell.
func Format(format string, args ...any) Text {
	text := make(Text, 0, 1+2*len(args))
	isCommand := false
	for piece := range strings.SplitSeq(format, "`") {
		if isCommand {
			var command Text
			command, args = command.fill(piece, args, true)
			text = append(text, Span{Text: command.String(), Command: true})
		} else {
			text, args = text.fill(piece, args, false)
		}
		isCommand = !isCommand
	}
	return text
}

// fill appends a formatted piece, and returns the arguments that it has not used.
func (t Text) fill(piece string, args []any, quote bool) (Text, []any) {
	for {
		before, after, found := strings.Cut(piece, "%")
		t = t.withPlain(before)
		if !found {
			return t, args
		}
		rest := strings.TrimLeft(after, ".0123456789")[1:]
		verb := piece[len(before) : len(piece)-len(rest)]
		piece = rest
		if verb == "%%" {
			t = t.withPlain("%")
			continue
		}
		switch part, isText := args[0].(Text); {
		case quote:
			t = t.withPlain(words.Shell(fmt.Sprint(args[0])))
		case isText:
			t = append(t, part...)
		default:
			t = t.withPlain(fmt.Sprintf(verb, args[0]))
		}
		args = args[1:]
	}
}

// withPlain appends to a Text that nothing else shares.
func (t Text) withPlain(text string) Text {
	if last := len(t) - 1; last >= 0 && t[last].Subject == nil && !t[last].Command {
		t[last].Text += text
	} else if text != "" {
		t = append(t, Span{Text: text})
	}
	return t
}

// Join writes "a, b and c", and counts the end of a long list. It names only the items that it shows.
func Join[T any](items []T, conjunction string, name func(T) Text) Text {
	shown, more := words.Shorten(len(items))
	var text Text
	for i, item := range items[:shown] {
		switch {
		case i == 0:
		case i == len(items)-1:
			text = text.withPlain(" " + conjunction + " ")
		default:
			text = text.withPlain(", ")
		}
		text = append(text, name(item)...)
	}
	if more > 0 {
		text = text.withPlain(fmt.Sprintf(" %s %d more", conjunction, more))
	}
	return text
}

// Sentences puts a space between the texts that are not empty.
func Sentences(texts ...Text) Text {
	var all Text
	for _, t := range texts {
		if len(all) > 0 && len(t) > 0 {
			all = all.withPlain(" ")
		}
		all = append(all, t...)
	}
	return all
}

// Capital starts the text with a capital letter.
func (t Text) Capital() Text {
	t = slices.Clone(t)
	if len(t) > 0 {
		t[0].Text = words.Capital(t[0].Text)
	}
	return t
}

func (t Text) String() string {
	var text strings.Builder
	for _, span := range t {
		text.WriteString(span.Text)
	}
	return text.String()
}

// MarshalText makes the text a string in JSON.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

package words

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// WrapShell breaks one line for a POSIX shell into indented lines of at most width
// columns that mean the same. A word that is too long goes on at the very start
// of the next line, since an indent would become part of it.
func WrapShell(command, indent string, width int) []string {
	words := shellWords(command)
	script, isScript := lastScript(words)
	if !isScript || ansi.StringWidth(indent+command) <= width {
		return wrapWords(words, indent, width)
	}
	// The inner shell joins these lines, so they can be indented within the quotes.
	lines := wrapWords(words[:len(words)-1], indent, width)
	lines[len(lines)-1] += ` \`
	inner := wrapWords(shellWords(script), indent+"  ", width-1)
	inner[0] = indent + "  '" + strings.TrimPrefix(inner[0], indent+"  ")
	inner[len(inner)-1] += "'"
	return append(lines, inner...)
}

// lastScript returns the script of a command that ends with sh -c 'SCRIPT', if that has no single quote of its own.
func lastScript(words []string) (string, bool) {
	n := len(words)
	if n < 3 || words[n-3] != "sh" || words[n-2] != "-c" {
		return "", false
	}
	parts := strings.Split(words[n-1], "'")
	if len(parts) != 3 || parts[0]+parts[2] != "" {
		return "", false
	}
	return parts[1], true
}

// lineEnd is the most that a line needs for its end.
const lineEnd = len(`'\`)

// wrapper fills lines of a width.
type wrapper struct {
	lines       []string
	line        strings.Builder
	used, width int
}

func (w *wrapper) fits(columns int) bool { return w.used+columns+lineEnd <= w.width }

func (w *wrapper) add(text string, columns int) {
	w.line.WriteString(text)
	w.used += columns
}

func (w *wrapper) breakLine(end, start string) {
	w.lines = append(w.lines, w.line.String()+end)
	w.line.Reset()
	w.used = 0
	w.add(start, len(start))
}

func wrapWords(words []string, indent string, width int) []string {
	w := &wrapper{width: width}
	w.add(indent, len(indent))
	for i, word := range words {
		columns := ansi.StringWidth(word)
		switch {
		case i == 0:
		case w.fits(1 + columns):
			w.add(" ", 1)
		default:
			w.breakLine(` \`, indent+"  ")
		}
		if w.fits(columns) {
			w.add(word, columns)
		} else {
			w.addLongWord(word)
		}
	}
	return append(w.lines, w.line.String())
}

func (w *wrapper) addLongWord(word string) {
	all := slices.Collect(pieces(word))
	for i, p := range all {
		next := p.text
		if i > 0 && all[i-1].text == " " {
			next = untilSpace(all[i:], w.width/2) // a break after a space reads better than one within a name
		}
		switch {
		case w.fits(ansi.StringWidth(next)):
		case p.quote == '\'': // in which a backslash joins no lines
			w.breakLine(`'\`, "'")
		default:
			w.breakLine(`\`, "")
		}
		w.add(p.text, ansi.StringWidth(p.text))
	}
}

// untilSpace returns the text up to the next space and with it, of at most limit pieces.
func untilSpace(word []piece, limit int) string {
	var text strings.Builder
	for _, p := range word[:min(limit, len(word))] {
		text.WriteString(p.text)
		if p.text == " " {
			break
		}
	}
	return text.String()
}

// shellWords splits at the spaces outside quotes.
func shellWords(command string) []string {
	var words []string
	start, end := 0, 0
	for p := range pieces(command) {
		if p.text == " " && p.quote == 0 {
			words = append(words, command[start:end])
			start = end + 1
		}
		end += len(p.text)
	}
	return append(words, command[start:])
}

// piece is a character, with the backslash that escapes it.
type piece struct {
	text  string
	quote rune // the one that is open before it, or 0
}

func pieces(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		var quote rune
		for text != "" {
			r, size := utf8.DecodeRuneInString(text)
			if r == '\\' && quote != '\'' {
				_, escaped := utf8.DecodeRuneInString(text[size:])
				size += escaped
			}
			if !yield(piece{text[:size], quote}) {
				return
			}
			text = text[size:]
			if r == quote {
				quote = 0
			} else if quote == 0 && (r == '\'' || r == '"') {
				quote = r
			}
		}
	}
}

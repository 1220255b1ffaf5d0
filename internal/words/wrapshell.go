package words

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// WrapShell breaks one line for a POSIX shell into indented lines of at most width
// columns that mean the same. A word that is too long goes on at the very start
// of the next line, since an indent would become part of it.
func WrapShell(command, indent string, width int) []string {
	const room = len(`'\`) // that a line needs for its end
	var lines []string
	line, empty := indent, true
	for _, word := range shellWords(command) {
		if !empty && ansi.StringWidth(line+" "+join(word))+room > width {
			lines, line, empty = append(lines, line+` \`), indent+"  ", true
		}
		if !empty {
			line += " "
		}
		empty = false
		for i, p := range word {
			next := p.text
			if i > 0 && word[i-1].text == " " {
				next = untilSpace(word[i:], width/2) // a break after a space reads better than one within a name
			}
			if ansi.StringWidth(line+next)+room > width {
				quote := ""
				if p.literal {
					quote = "'"
				}
				lines, line = append(lines, line+quote+`\`), quote
			}
			line += p.text
		}
	}
	return append(lines, line)
}

// piece is a character, with the backslash that escapes it.
type piece struct {
	text    string
	literal bool // single quotes are open before it, in which a backslash joins no lines
}

// untilSpace returns the text up to the next space and with it, of at most limit pieces.
func untilSpace(word []piece, limit int) string {
	word = word[:min(limit, len(word))]
	if i := slices.IndexFunc(word, func(p piece) bool { return p.text == " " }); i >= 0 {
		word = word[:i+1]
	}
	return join(word)
}

func join(word []piece) string {
	var s strings.Builder
	for _, p := range word {
		s.WriteString(p.text)
	}
	return s.String()
}

// shellWords splits at the spaces outside quotes.
func shellWords(command string) [][]piece {
	all := [][]piece{nil}
	var quote rune
	escaped := false
	for _, r := range command {
		word := &all[len(all)-1]
		switch {
		case escaped:
			(*word)[len(*word)-1].text += string(r)
			escaped = false
			continue
		case r == ' ' && quote == 0:
			all = append(all, nil)
			continue
		}
		*word = append(*word, piece{string(r), quote == '\''})
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case r == '\\' && quote != '\'':
			escaped = true
		}
	}
	return all
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/pvestack/pvestack_exporter/internal/words"
)

// maxTypos is how many letters a misspelt name may have wrong. Two letters that are swapped count as two.
const maxTypos = 2

// withHint adds what was probably meant to the error about a command line.
func withHint(err error, app *kingpin.ApplicationModel, args []string) error {
	flags := slices.Clone(app.Flags)
	var commands []string
	for _, command := range app.Commands {
		commands = append(commands, command.Name)
		if slices.Contains(args, command.Name) {
			flags = append(flags, command.Flags...)
		}
	}
	for _, arg := range args {
		hint := ""
		if strings.HasPrefix(arg, "--") {
			hint = flagHint(app, flags, arg)
		} else if err.Error() == "unexpected "+arg && !slices.Contains(commands, arg) {
			hint = didYouMean("", similar(arg, commands))
		}
		if hint != "" {
			return fmt.Errorf("%w; %s", err, hint)
		}
	}
	return err
}

// flagHint says how to mend an argument that is not one of flags, or has a value that its flag does not take.
// It never repeats the value, which could be a secret.
func flagHint(app *kingpin.ApplicationModel, flags []*kingpin.FlagModel, arg string) string {
	name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
	name, negated := strings.CutPrefix(name, "no-")
	isNamed := func(f *kingpin.FlagModel) bool { return f.Name == name }
	if i := slices.IndexFunc(flags, isNamed); i >= 0 {
		if hasValue && flags[i].IsBoolFlag() {
			return fmt.Sprintf("--%s takes no value: give --%[1]s to turn it on, or --no-%[1]s to turn it off", name)
		}
		return ""
	}
	var owners []string
	for _, command := range app.Commands {
		if slices.ContainsFunc(command.Flags, isNamed) {
			owners = append(owners, command.Name)
		}
	}
	if len(owners) > 0 {
		return fmt.Sprintf("--%s goes after the command %s", name, words.Join(owners, "or"))
	}
	var names []string
	for _, f := range flags {
		if !f.Hidden {
			names = append(names, f.Name)
		}
	}
	if negated {
		return didYouMean("--no-", similar(name, names))
	}
	return didYouMean("--", similar(name, names))
}

func didYouMean(prefix string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	for i := range names {
		names[i] = prefix + names[i]
	}
	return "you may have meant " + words.Join(names, "or")
}

// similar returns the names that are the typed one in a group, as kubernetes.kubeconfig is kubeconfig.
// If there are none, it returns those with the fewest typos.
func similar(typed string, names []string) []string {
	byTypos := make([][]string, maxTypos+1)
	for _, name := range names {
		if strings.HasSuffix(name, "."+typed) {
			byTypos[0] = append(byTypos[0], name)
		} else if typos := editDistance(typed, name); typos <= maxTypos {
			byTypos[typos] = append(byTypos[typos], name)
		}
	}
	if i := slices.IndexFunc(byTypos, func(names []string) bool { return len(names) > 0 }); i >= 0 {
		return byTypos[i]
	}
	return nil
}

// editDistance counts the bytes that must be added, dropped or replaced to turn a into b.
func editDistance(a, b string) int {
	above := make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range len(a) {
		row := []int{i + 1}
		for j := range len(b) {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row = append(row, min(replace, above[j+1]+1, row[j]+1))
		}
		above = row
	}
	return above[len(b)]
}

package words

import (
	"os/exec"
	"testing"
)

func TestShellWordsReachTheProgramUnchanged(t *testing.T) {
	for _, word := range []string{"pve1", "", "a b", "it's", "a$(id)b", "a`id`b", "*", "a;b", "~", "#a", `a\b`, "a\nb", `"a"`, "a{b,c}d", "é"} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+Shell(word)).Output()
		if want := "[" + word + "]"; err != nil || string(got) != want {
			t.Errorf("%q came through as %s: %v", word, got, err)
		}
	}
	if word := "--host=lab/pve-1.example"; Shell(word) != word {
		t.Errorf("%s needs no quotes, and got %s", word, Shell(word))
	}
}

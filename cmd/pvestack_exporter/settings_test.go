package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestOnlyPlansOnTheCommandLineNameTokenFiles(t *testing.T) {
	const sources = " --proxmox.url=a --proxmox.token-file=/etc/one --pbs.url=b --pbs.token-file /etc/two"
	for command, want := range map[string]string{
		"serve": "[--proxmox.url=a --pbs.url=b] [PVESTACK_PROXMOX_TOKEN PVESTACK_PBS_TOKEN]",
		"plan":  "[--proxmox.url=a --proxmox.token-file=/etc/one --pbs.url=b --pbs.token-file=/etc/two] []",
	} {
		f, err := parseFlags(strings.Fields(command+sources), io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		_, s, err := f.load()
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(s.programs.SourceFlags, s.programs.TokenVariables); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

package api_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestFingerprintTakesThePlaceOfACA(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	text, err := os.ReadFile(server.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	certificate, _ := pem.Decode(text) // it signed itself
	right, wrong := fmt.Sprintf("%X", sha256.Sum256(certificate.Bytes)), strings.Repeat("ab", 32)
	start := func(pins ...string) *stacktest.Exporter {
		c := stacktest.API(server, "pve1")
		c.Proxmox[0].CAFile, c.Proxmox[0].Fingerprints = "", config.List(pins)
		return stacktest.Start(t, c)
	}

	refused := start(wrong)
	refused.Scrape(t).Want(t, `source_up{part="status"} 0`)
	refused.WantOneLine(t, "not the pinned one", "--proxmox.fingerprint")
	if calls := server.Calls(); len(calls) > 0 {
		t.Errorf("the token went to a server with another certificate: %v", calls)
	}
	start(wrong, right).Scrape(t).Want(t, `source_up{part="status"} 1`)
}

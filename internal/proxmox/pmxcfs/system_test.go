package pmxcfs_test

import (
	"testing"
	"testing/fstest"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestCertificatesAreAllTheHealthThatTheFilesHave(t *testing.T) {
	c := pvetest.Small()
	c.Host("pve3").Offline = true
	files := c.Files()
	chain := "subject=CN=pve1\n" + string(pvetest.Certificate(1_900_000_000)) + string(pvetest.Certificate(2_000_000_000))
	files["nodes/pve1/pveproxy-ssl.pem"] = &fstest.MapFile{Data: []byte(stacktest.Saved(chain)["CRLF"])}
	files["nodes/pve2/pveproxy-ssl.pem"] = &fstest.MapFile{Data: []byte("not a certificate")}
	e := stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files}}})
	e.Scrape(t).Want(t, `
		host_certificate_expiry_timestamp_seconds{file="pveproxy-ssl.pem"} 1900000000
		host_certificate_expiry_timestamp_seconds{pve_host="pve2",file="pve-ssl.pem"} 4100000000
		host_certificate_expiry_timestamp_seconds{pve_host="pve2",file="pve-root-ca.pem"} 4200000000
		host_certificate_expiry_timestamp_seconds{pve_host="pve3"} absent
		source_up{part="certificates"} 1
		source_part_skipped{part="ceph",reason="unsupported"} 1
		source_part_skipped{part="packages",reason="unsupported"} 1
		host_reboot_required absent
		scrape_collector_success{collector="system"} 1`)
	e.WantOneLine(t, "pve2/pveproxy-ssl.pem", "no PEM certificate")
}

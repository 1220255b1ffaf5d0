package pmxcfs

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"path"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// errUnsupported is how a read says that the files lack its part.
var errUnsupported = errors.New("unsupported")

func systemParts() []part {
	return []part{
		{health.Spec{Name: proxmox.PartCeph, Optional: true}, (*reader).findCeph},
		{health.Spec{Name: proxmox.PartCertificates, Optional: true}, (*reader).readCertificates},
	}
}

// findCeph tells whether the hosts run Ceph. Its state is in no file.
func (r *reader) findCeph(facts *proxmox.Facts) error {
	_, found, err := r.readOptional("ceph.conf")
	facts.Ceph.Exists = found || err != nil
	if !facts.Ceph.Exists && slices.ContainsFunc(facts.Storages, func(s proxmox.Storage) bool { return proxmox.IsCephStorage(s.Kind) }) {
		// A copy of the folder may lack the file. Only an external Ceph's storage names its monitors.
		sections, _, err := r.readSections(proxmox.PartCeph, "storage.cfg")
		facts.Ceph.Exists = err != nil || slices.ContainsFunc(sections, func(s section) bool {
			return proxmox.IsCephStorage(s.kind) && s.settings["monhost"] == ""
		})
	}
	return errUnsupported
}

// readCertificates lacks its part if there are none, as in most copies of the folder.
func (r *reader) readCertificates(facts *proxmox.Facts) error {
	root, err := r.readCertificate(proxmox.RootCertificate)
	if err != nil {
		return err
	}
	found := false
	for i := range facts.Hosts {
		h := &facts.Hosts[i]
		h.System.Certificates = slices.Clone(root)
		for _, file := range []string{proxmox.OwnCertificate, proxmox.CustomCertificate} {
			certificate, err := r.readCertificate(path.Join("nodes", h.Name, file))
			if err != nil {
				return err
			}
			h.System.Certificates = append(h.System.Certificates, certificate...)
		}
		found = found || len(h.System.Certificates) > 0
	}
	if !found {
		return errUnsupported
	}
	return nil
}

// readCertificate returns the first certificate of a file, or none.
func (r *reader) readCertificate(name string) ([]proxmox.Certificate, error) {
	text, found, err := r.readOptional(name)
	if !found {
		return nil, err
	}
	block, rest := pem.Decode([]byte(text))
	for block != nil && block.Type != "CERTIFICATE" {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		r.skipper(proxmox.PartCertificates, name)(1, "", errors.New("the file has no PEM certificate"))
		return nil, nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		r.skipper(proxmox.PartCertificates, name)(1, "", err)
		return nil, nil
	}
	return []proxmox.Certificate{{File: path.Base(name), Expiry: float64(certificate.NotAfter.Unix())}}, nil
}

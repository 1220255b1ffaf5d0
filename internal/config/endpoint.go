package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Endpoints returns the URLs without repeats, each up to /api2/json.
func (p Proxmox) Endpoints() ([]*url.URL, error) {
	var endpoints []*url.URL
	for i, text := range p.URLs {
		u, err := parseEndpoint(text, "8006")
		if err != nil {
			// The URL stays out of the message, since it may hold a password.
			return nil, fmt.Errorf("URL %d %w; write it as https://HOST:8006", i+1, err)
		}
		if !slices.ContainsFunc(endpoints, func(other *url.URL) bool { return *other == *u }) {
			endpoints = append(endpoints, u)
		}
	}
	return endpoints, nil
}

// Endpoint returns the URL up to /api2/json, and the fingerprint, if there is one, as Proxmox writes it in lower case.
func (p PBS) Endpoint() (u *url.URL, pin string, err error) {
	u, err = parseEndpoint(p.URL, "8007")
	switch {
	case p.URL == "":
		return nil, "", errors.New("give url, such as https://pbs1:8007")
	case err != nil:
		return nil, "", fmt.Errorf("the backup server's URL %w; write it as https://HOST:8007", err)
	case p.Fingerprint == "":
		return u, "", nil
	case p.CAFile != "":
		return nil, "", errors.New("a fingerprint takes the place of a CA file; give only one")
	}
	pins, err := parseFingerprints([]string{p.Fingerprint})
	if err != nil {
		return nil, "", err
	}
	return u, pins[0], nil
}

// parseEndpoint takes a URL as people type it, or copy it from the web UI.
func parseEndpoint(text, defaultPort string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || strings.Contains(u.Host, ","):
		return nil, errors.New("is not the URL of one host")
	case u.User != nil || u.RawQuery != "":
		return nil, errors.New("must not have a user, a password or a query")
	case u.Scheme != "https":
		return nil, errors.New("must use https, since each request carries the token")
	}
	host := strings.ToLower(u.Host)
	if bare && u.Port() == "" {
		host = net.JoinHostPort(strings.ToLower(u.Hostname()), defaultPort)
	}
	return &url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/api2/json")}, nil
}

// Pins returns the fingerprints as Proxmox writes them, in lower case.
func (p Proxmox) Pins() ([]string, error) {
	if len(p.Fingerprints) > 0 && (p.CAFile != "" || p.ServerName != "" || p.InsecureSkipVerify) {
		return nil, errors.New("a fingerprint takes the place of a CA file, a server name and skipping verification; give only one way")
	}
	return parseFingerprints(p.Fingerprints)
}

// parseFingerprints takes SHA-256 sums in either case, with or without colons.
func parseFingerprints(texts []string) ([]string, error) {
	var pins []string
	for _, text := range texts {
		sum, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(text), ":", ""))
		if err != nil || len(sum) != sha256.Size {
			// The text stays out of the message, since it may be a token in the wrong place.
			return nil, errors.New("a fingerprint must be the certificate's SHA-256 sum: 32 pairs of hex digits, with or without colons")
		}
		pins = append(pins, strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", ":"))
	}
	return pins, nil
}

package config

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/pvestack/pvestack_exporter/internal/textfile"
	"github.com/pvestack/pvestack_exporter/internal/yamlcheck"
)

const maxFileSize = 4 << 20

// Load reads and checks a config file. Paths in it are relative to its folder.
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file %w", err)
	}
	c, err := parse(text)
	if err == nil {
		err = c.Validate()
	} else if fault := pastingFault(text); fault != nil {
		err = fmt.Errorf("%w (%w)", fault, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.resolve(filepath.Dir(path))
	return c, nil
}

func parse(text string) (*Config, error) {
	if err := checkShape(text); err != nil {
		return nil, err
	}
	dec := yaml.NewDecoder(strings.NewReader(text))
	dec.KnownFields(true)
	c := &Config{}
	if err := dec.Decode(c); err != nil && !errors.Is(err, io.EOF) {
		return nil, explainYAML(err)
	}
	return c, nil
}

// pastingFault names a fault that is hard to see, and that the YAML parser reports only by its effects.
func pastingFault(text string) error {
	for i, line := range strings.Split(text, "\n") {
		content := strings.TrimLeftFunc(line, unicode.IsSpace)
		indent := line[:len(line)-len(content)]
		switch {
		case content == "" || content[0] == '#':
		case strings.HasPrefix(content, "```"):
			return fmt.Errorf("line %d: the backticks of a Markdown block were pasted too; remove them", i+1)
		case strings.Contains(indent, "\t"):
			return fmt.Errorf("line %d is indented with a tab; YAML takes only spaces", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Errorf("line %d has a no-break space, as text copied from a web page can; replace it with a plain space", i+1)
		}
	}
	return nil
}

// checkShape wants one document, which can be decoded at a fair cost.
func checkShape(text string) error {
	dec := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	if err := dec.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := new(yamlcheck.Aliases).Check(&document); err != nil {
		return err
	}
	if err := yamlcheck.Keys(&document, 0); err != nil {
		return err
	}
	for {
		var rest yaml.Node
		err := dec.Decode(&rest)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || rest.Content[0].Tag != "!!null" {
			return errors.New("it has more than one YAML document; put all sources in one")
		}
	}
}

var (
	unknownKey = regexp.MustCompile(`field (\S*) not found in type config\.(\w+)`)
	wrongShape = regexp.MustCompile("cannot unmarshal !!\\w+ (?:`.*` )?into (\\S+)")
)

// explainYAML puts the decoder's words into the file's. It also drops the
// values that they quote, in case one is a token in the wrong place.
func explainYAML(err error) error {
	typeErr, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return err
	}
	keys := map[string]string{
		"Config": "proxmox, kubernetes, pbs, accept",
		"PBS":    "name, url, token_file, fingerprint, ca_file",
		"Proxmox": "name, dir, urls, token_file, ca_file, server_name, fingerprints, insecure_skip_verify, " +
			"max_sample_age, no_backup_tag, essential_tag",
		"Kubernetes": "name, kubeconfig, context, in_cluster, dumps, max_staleness, node_labels, players_key, overrides",
		"Override":   "node, pve_cluster, vmid, pve_host",
	}
	message := typeErr.Errors[0]
	line, _, _ := strings.Cut(message, ":")
	if m := unknownKey.FindStringSubmatch(message); m != nil {
		return fmt.Errorf("%s: unknown key %.40q; the keys here are %s", line, m[1], keys[m[2]])
	}
	m := wrongShape.FindStringSubmatch(message)
	switch {
	case m == nil:
		return errors.New(message)
	case strings.HasPrefix(m[1], "[]"):
		return fmt.Errorf(`%s: want a list, with "- " before each item`, line)
	case m[1] == "bool":
		return fmt.Errorf("%s: want true or false", line)
	case m[1] == "string":
		return fmt.Errorf(`%s: want a single value; if it has ": " in it, leave out the space or put it in quotes`, line)
	}
	return fmt.Errorf("%s: want keys and values; the keys here are %s", line, keys[strings.TrimPrefix(m[1], "config.")])
}

func (c *Config) resolve(dir string) {
	resolve := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	for i := range c.Proxmox {
		p := &c.Proxmox[i]
		resolve(&p.Dir, &p.TokenFile, &p.CAFile)
	}
	for i := range c.PBS {
		resolve(&c.PBS[i].TokenFile, &c.PBS[i].CAFile)
	}
	for i := range c.Kubernetes {
		k := &c.Kubernetes[i]
		resolve(&k.Kubeconfig)
		for j := range k.Dumps {
			resolve(&k.Dumps[j])
		}
	}
}

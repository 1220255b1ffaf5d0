package main

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/sources"
)

// sourceFlags describe at most one source of each kind, or name a config file.
type sourceFlags struct {
	demo       bool
	file       string
	proxmox    config.Proxmox
	kubernetes config.Kubernetes
	pbs        config.PBS

	maxSampleAge, maxStaleness time.Duration
	ageGiven, stalenessGiven   bool
}

func (s *sourceFlags) register(app *kingpin.Application) {
	p, k := &s.proxmox, &s.kubernetes
	app.Flag("demo", "Read the embedded sample stack.").BoolVar(&s.demo)
	app.Flag("proxmox.dir", "Read Proxmox from this folder: /etc/pve, or a copy of it. The files do not say whether backups work.").PlaceHolder("DIR").StringVar(&p.Dir)
	app.Flag("proxmox.url", "Read Proxmox from this API endpoint. Repeat it for each endpoint of the cluster.").PlaceHolder("URL").StringsVar((*[]string)(&p.URLs))
	app.Flag("proxmox.token-file", "File that holds USER@REALM!NAME=SECRET. Or set "+sources.TokenVariable+".").PlaceHolder("FILE").StringVar(&p.TokenFile)
	app.Flag("proxmox.ca-file", "CA of the API's certificate, such as a copy of /etc/pve/pve-root-ca.pem.").PlaceHolder("FILE").StringVar(&p.CAFile)
	app.Flag("proxmox.server-name", "The name that the API's certificate must have. By default each endpoint's own.").PlaceHolder("NAME").StringVar(&p.ServerName)
	app.Flag("proxmox.fingerprint", "Trust the certificate with this SHA-256 fingerprint, in place of a CA. Repeat it for each endpoint.").
		PlaceHolder("SHA256").StringsVar((*[]string)(&p.Fingerprints))
	app.Flag("proxmox.insecure-skip-verify", "Do not verify the API's certificate.").BoolVar(&p.InsecureSkipVerify)
	app.Flag("proxmox.max-sample-age", "Readings older than this are unknown. 0s accepts any age, for saved copies.").
		Default(config.DefaultMaxSampleAge.String()).IsSetByUser(&s.ageGiven).DurationVar(&s.maxSampleAge)
	app.Flag("proxmox.no-backup-tag", "Guests with this tag need no backup. By default "+config.DefaultNoBackupTag+".").PlaceHolder("TAG").StringVar(&p.NoBackupTag)
	app.Flag("proxmox.essential-tag",
		"Guests with this tag, such as a router or DNS, must not stop. By default "+config.DefaultEssentialTag+".").
		PlaceHolder("TAG").StringVar(&p.EssentialTag)
	app.Flag("proxmox.name", "The pve_cluster label. By default the cluster's own name, or a standalone host's.").PlaceHolder("NAME").StringVar(&p.Name)
	app.Flag("kubernetes.kubeconfig", "Watch the cluster of this kubeconfig.").PlaceHolder("FILE").StringVar(&k.Kubeconfig)
	app.Flag("kubernetes.context", "Watch the cluster of this kubeconfig context.").PlaceHolder("NAME").StringVar(&k.Context)
	app.Flag("kubernetes.in-cluster", "Watch the cluster that the exporter runs in.").BoolVar(&k.InCluster)
	app.Flag("kubernetes.dump", "Read this file or folder of kubectl get output, as JSON or YAML. Repeatable.").PlaceHolder("PATH").StringsVar((*[]string)(&k.Dumps))
	app.Flag("kubernetes.max-staleness", "How long series outlive the last contact with the API server.").
		Default(config.DefaultMaxStaleness.String()).IsSetByUser(&s.stalenessGiven).DurationVar(&s.maxStaleness)
	app.Flag("kubernetes.node-label", "Export the node label with this key. Repeatable.").PlaceHolder("KEY").StringsVar((*[]string)(&k.NodeLabels))
	app.Flag("kubernetes.players-key", "The Agones counter or list that holds players. By default "+config.DefaultPlayersKey+".").PlaceHolder("KEY").StringVar(&k.PlayersKey)
	app.Flag("kubernetes.name", "The kube_cluster label. By default "+config.DefaultKubernetesName+".").PlaceHolder("NAME").StringVar(&k.Name)
	s.registerPBS(app)
	app.Flag("config.file", "YAML file that lists any number of sources, in place of the flags above.").PlaceHolder("FILE").StringVar(&s.file)
}

func (s *sourceFlags) registerPBS(app *kingpin.Application) {
	b := &s.pbs
	app.Flag("pbs.url", "Read the Proxmox Backup Server at this API endpoint.").PlaceHolder("URL").StringVar(&b.URL)
	app.Flag("pbs.token-file", "File that holds USER@REALM!NAME:SECRET. Or set "+sources.PBSTokenVariable+".").
		PlaceHolder("FILE").StringVar(&b.TokenFile)
	app.Flag("pbs.fingerprint", "Trust the certificate with this SHA-256 fingerprint, in place of a CA.").
		PlaceHolder("SHA256").StringVar(&b.Fingerprint)
	app.Flag("pbs.ca-file", "CA of the backup server's certificate. By default the system's.").PlaceHolder("FILE").StringVar(&b.CAFile)
	app.Flag("pbs.name", "The pbs_server label. By default the host in the URL.").PlaceHolder("NAME").StringVar(&b.Name)
}

// load returns the sources. With a config file it reads that anew.
func (s *sourceFlags) load() (*config.Config, error) {
	c, err := s.choose()
	if err != nil {
		return nil, err
	}
	for i := range c.Proxmox {
		c.Proxmox[i].Token = os.Getenv(sources.TokenVariable)
	}
	for i := range c.PBS {
		c.PBS[i].Token = os.Getenv(sources.PBSTokenVariable)
	}
	return c, nil
}

func (s *sourceFlags) choose() (*config.Config, error) {
	p, k := s.proxmox, s.kubernetes
	p.MaxSampleAge, k.MaxStaleness = new(config.Duration(s.maxSampleAge)), new(config.Duration(s.maxStaleness))
	hasKubeconfig := k.Kubeconfig != "" || k.Context != ""
	hasProxmox, hasKubernetes := p.Dir != "" || len(p.URLs) > 0, hasKubeconfig || k.InCluster || len(k.Dumps) > 0
	hasPBS := s.pbs.URL != ""

	switch {
	case !hasPBS && s.pbs.Name+s.pbs.TokenFile+s.pbs.Fingerprint+s.pbs.CAFile != "":
		return nil, errors.New("--pbs.token-file, --pbs.fingerprint, --pbs.ca-file and --pbs.name need --pbs.url")
	case s.maxSampleAge < 0 || s.maxStaleness < 0:
		return nil, errors.New("--proxmox.max-sample-age and --kubernetes.max-staleness must not be negative")
	case len(p.URLs) == 0 && (p.TokenFile != "" || p.CAFile != "" || p.ServerName != "" || p.InsecureSkipVerify || len(p.Fingerprints) > 0):
		return nil, errors.New("--proxmox.token-file, --proxmox.ca-file, --proxmox.server-name, --proxmox.fingerprint and " +
			"--proxmox.insecure-skip-verify need --proxmox.url")
	case s.file != "" && (s.demo || hasProxmox || hasKubernetes || hasPBS || p.Name != "" || k.Name != "" ||
		len(k.NodeLabels) > 0 || p.NoBackupTag != "" || p.EssentialTag != "" || k.PlayersKey != "" || s.ageGiven || s.stalenessGiven):
		return nil, errors.New("--config.file takes the place of --demo and of the " +
			"--proxmox.*, --kubernetes.* and --pbs.* flags; move them into the file")
	case s.file != "":
		return config.Load(s.file)
	case s.demo && (hasProxmox || hasKubernetes || hasPBS):
		return nil, errors.New("give --demo or sources of your own, not both")
	case s.demo:
		c := demo.Config(p.Name, k.Name)
		c.Proxmox[0].NoBackupTag, c.Proxmox[0].EssentialTag = p.NoBackupTag, p.EssentialTag
		c.Kubernetes[0].NodeLabels, c.Kubernetes[0].PlayersKey = k.NodeLabels, k.PlayersKey
		return c, nil
	case p.Dir != "" && len(p.URLs) > 0:
		return nil, errors.New("give --proxmox.dir or --proxmox.url, not both; use --config.file for several clusters")
	case hasKubeconfig && k.InCluster, len(k.Dumps) > 0 && (hasKubeconfig || k.InCluster):
		return nil, errors.New("give only one of --kubernetes.kubeconfig (or --kubernetes.context), --kubernetes.in-cluster and --kubernetes.dump; use --config.file for several clusters")
	case !hasProxmox && !hasKubernetes && !hasPBS:
		hasProxmox, hasKubernetes = detect(&p, &k)
	}

	c := &config.Config{}
	if hasProxmox {
		c.Proxmox = append(c.Proxmox, p)
	}
	if hasKubernetes {
		c.Kubernetes = append(c.Kubernetes, k)
	}
	if hasPBS {
		c.PBS = append(c.PBS, s.pbs)
	}
	if !hasProxmox && !hasKubernetes && !hasPBS {
		return nil, errors.New("found no /etc/pve, in-cluster account or kubeconfig; give a source with --proxmox.dir, --proxmox.url, " +
			"--kubernetes.kubeconfig, --kubernetes.dump, --pbs.url or --config.file, or try --demo")
	}
	return c, nil
}

// detect fills in the sources that this machine has.
func detect(p *config.Proxmox, k *config.Kubernetes) (hasProxmox, hasKubernetes bool) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	p.Dir = sources.MountPoint
	k.InCluster = os.Getenv("KUBERNETES_SERVICE_HOST") != "" && exists("/var/run/secrets/kubernetes.io/serviceaccount/token")
	// A mount point that cannot be read is there all the same, and its source says why.
	_, err := os.Lstat(p.Dir)
	return !errors.Is(err, os.ErrNotExist), k.InCluster || slices.ContainsFunc(clientcmd.NewDefaultClientConfigLoadingRules().Precedence, exists)
}

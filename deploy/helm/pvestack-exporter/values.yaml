# Required: the kube_cluster label. Give each cluster a name of its own.
clusterName: ""

# Required: no image is published. Build one with `make image`, and push it to your registry.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets

# The Proxmox clusters that the nodes run on. With none, only Kubernetes is read.
proxmox: []
#  - urls: [https://pve1.example:8006, https://pve2.example:8006]
#    existingSecret: pvestack-proxmox # in the release's namespace
#    tokenKey: token                  # its key that holds USER@REALM!NAME=SECRET; this is the default
#    caKey: ca.pem                    # its key that holds the API's CA; by default the public roots
#    serverName: pve.example          # the name that the certificate must have; by default the URL's
#    fingerprints: []                 # SHA-256 of each endpoint's certificate, in place of a CA
#    insecureSkipVerify: false
#    name: lab                        # the pve_cluster label; required when there are several
#    maxSampleAge: 2m
#    noBackupTag: no-backup
#    essentialTag: essential

# Proxmox Backup Servers.
pbs: []
#  - url: https://pbs.example:8007
#    existingSecret: pvestack-pbs # in the release's namespace
#    tokenKey: token              # its key that holds USER@REALM!NAME:SECRET; this is the default
#    caKey: ca.pem                # its key that holds the API's CA; by default the public roots
#    fingerprint: "ab:cd:..."     # SHA-256 of the certificate, in place of a CA
#    name: pbs1                   # the pbs_server label; required when there are several

# Nodes to tie to their guests by hand, as in the config file.
overrides: []
#  - {node: worker-1, vmid: 111, pve_cluster: lab}
#  - {node: pve3, pve_host: pve3}

# Findings that count against no answer and raise no alert, as in the config file.
accept: []
#  - loss_workload:namespace=shop,workload=checkout

# The keys of the node labels to export.
nodeLabels: []
# The Agones counter or list that holds players.
playersKey: players

# A collector that is off loses its permissions too.
collectors:
  host: true
  guest: true
  storage: true
  ha: true
  backup: true
  backup_files: false
  pbs: true
  replication: true
  ceph: true
  system: true
  agent: false
  disk: false
  node: true
  events: true
  usage: true
  gameserver: true
  agones: true
  placement: true

# If false, the ClusterRole leaves out Agones, and the budgets, volumes and namespaces
# that only a simulation needs. The exporter skips those parts, and says what it did not check.
optionalPermissions: true

# Serve over HTTPS.
tls:
  existingSecret: "" # with tls.crt and tls.key, in the release's namespace
  # How the ServiceMonitor verifies the certificate.
  caKey: ca.crt # the Secret's key that holds the CA; empty for the public roots
  serverName: "" # by default SERVICE.NAMESPACE.svc

# More flags, such as --log.level=debug or --web.enable-node-detail.
extraArgs: []

replicas: 1
spread:
  # The node label whose values the replicas must not share. To spread them across
  # Proxmox hosts, name a label that holds each node's host.
  topologyKey: kubernetes.io/hostname
  # If true, a replica stays Pending rather than share.
  required: false

# No memory limit, since memory grows with the number of pods.
resources:
  requests: {cpu: 50m, memory: 64Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# These two need the Prometheus Operator's CRDs. kube-prometheus-stack selects
# them by the label `release: ITS-RELEASE-NAME`.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
  # For every endpoint, in the operator's own form.
  relabelings: []
  metricRelabelings: []
  # Also scrape /pve, with the metric names of prometheus-pve-exporter, for each entry in proxmox.
  pve: false
prometheusRule:
  enabled: false
  labels: {}
  # Labels to add to every alert, such as those that Alertmanager routes by.
  alertLabels: {}
  # Thresholds in place of the defaults, which docs/alert-reference.md lists.
  thresholds: {}
  #  storage_warning_ratio: 0.9
  # The page that alerts link to. By default it is /runbooks at the pod's own address, which few browsers can
  # reach. Give that path behind your ingress, or a copy of docs/runbooks.md.
  runbookURL: ""
  # Changes to single alerts.
  alerts: {}
  #  PvestackNoFreeGameServer: {enabled: false}
  #  PvestackNodeNotReady: {labels: {severity: critical}}

# One ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  namespace: "" # by default the release's
  labels:
    grafana_dashboard: "1"
  annotations: {}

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
#    insecureSkipVerify: false
#    name: lab                        # the pve_cluster label; required when there are several
#    maxSampleAge: 2m

# Nodes to tie to their guests by hand, as in the config file.
overrides: []
#  - {node: worker-1, vmid: 111, pve_cluster: lab}

# A collector that is off loses its permissions too.
collectors:
  host: true
  guest: true
  storage: true
  ha: true
  backup: true
  replication: true
  node: true
  events: true
  usage: true
  gameserver: true
  placement: true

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
prometheusRule:
  enabled: false
  labels: {}

# One ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  namespace: "" # by default the release's
  labels:
    grafana_dashboard: "1"
  annotations: {}

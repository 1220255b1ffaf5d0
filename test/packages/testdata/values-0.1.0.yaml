clusterName: ""
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
proxmox: []
overrides: []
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
extraArgs: []
replicas: 1
spread:
  topologyKey: kubernetes.io/hostname
  required: false
resources:
  requests: {cpu: 50m, memory: 64Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
prometheusRule:
  enabled: false
  labels: {}
dashboards:
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

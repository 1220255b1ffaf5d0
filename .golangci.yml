version: "2"

run:
  allow-parallel-runners: true

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - godot
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        snapshots-know-no-metrics:
          files: ["**/internal/proxmox/**", "**/internal/kube/**", "**/internal/game/**", "**/internal/placement/**", "**/internal/outage/**"]
          allow:
            - github.com/prometheus/common/config # the HTTP client's TLS settings; it has no metrics
          list-mode: lax
          deny:
            - pkg: github.com/prometheus
              desc: readers and placement know no metrics
        views-do-no-io:
          files: ["**/collector/**", "**/internal/check/**", "**/internal/plan/**", "**/internal/report/**", "!$test"]
          deny:
            - pkg: net/http
              desc: views work on snapshots
            - pkg: os
              desc: views work on snapshots
            - pkg: k8s.io/client-go
              desc: views work on snapshots
            - pkg: github.com/pvestack/pvestack_exporter/internal/proxmox/api
              desc: views work on snapshots
            - pkg: github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs
              desc: views work on snapshots
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io/fs.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (net.PacketConn).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    thelper:
      tb:
        name: false

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/pvestack/pvestack_exporter]

# scripts/dist sets the variables. CONTENTS is the folder that becomes the archive.
name: pvestack-exporter
version: ${VERSION}
arch: ${GOARCH}
section: net
priority: optional
maintainer: The pvestack_exporter authors
license: Apache-2.0
description: |
  Prometheus exporter for Proxmox VE and the Kubernetes on it
  It shows hosts, guests, Kubernetes nodes, game servers, and what stands on
  what. The service reads /etc/pve, or the API, and listens on port 10221.
depends:
  - init-system-helpers
contents:
  - src: ${CONTENTS}/pvestack_exporter
    dst: /usr/bin/pvestack_exporter
    expand: true
  - src: deploy/systemd/pvestack-exporter.service
    dst: /usr/lib/systemd/system/pvestack-exporter.service
    file_info: {mode: 0644}
  - src: deploy/systemd/pvestack-exporter.default
    dst: /etc/default/pvestack-exporter
    type: config
    file_info: {mode: 0644}
  - src: ${CONTENTS}/LICENSE
    dst: /usr/share/doc/pvestack-exporter/copyright
    expand: true
  - src: ${CONTENTS}/docs
    dst: /usr/share/doc/pvestack-exporter/docs
    expand: true
  - src: ${CONTENTS}/alerts
    dst: /usr/share/pvestack-exporter/alerts
    expand: true
  - src: ${CONTENTS}/dashboards
    dst: /usr/share/pvestack-exporter/dashboards
    expand: true
scripts:
  postinstall: deploy/deb/postinst
  preremove: deploy/deb/prerm
  postremove: deploy/deb/postrm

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
  - src: ${CONTENTS}/deploy
    dst: /usr/share/pvestack-exporter/deploy
    type: tree
    expand: true
  - src: ${CONTENTS}/*.md
    dst: /usr/share/doc/pvestack-exporter/
    expand: true
  # With these, the manual's folder looks like the archive, and its links work.
  - {type: symlink, src: copyright, dst: /usr/share/doc/pvestack-exporter/LICENSE}
  - {type: symlink, src: ../../pvestack-exporter/alerts, dst: /usr/share/doc/pvestack-exporter/alerts}
  - {type: symlink, src: ../../pvestack-exporter/dashboards, dst: /usr/share/doc/pvestack-exporter/dashboards}
  - {type: symlink, src: ../../pvestack-exporter/deploy, dst: /usr/share/doc/pvestack-exporter/deploy}
  - src: ${CONTENTS}/man/pvestack_exporter.1.gz
    dst: /usr/share/man/man1/pvestack_exporter.1.gz
    expand: true
  - src: ${CONTENTS}/deploy/completions/pvestack_exporter.bash
    dst: /usr/share/bash-completion/completions/pvestack_exporter
    expand: true
  - src: ${CONTENTS}/deploy/completions/_pvestack_exporter
    dst: /usr/share/zsh/vendor-completions/_pvestack_exporter
    expand: true
scripts:
  postinstall: deploy/deb/postinst
  preremove: deploy/deb/prerm
  postremove: deploy/deb/postrm

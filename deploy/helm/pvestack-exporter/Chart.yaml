apiVersion: v2
name: pvestack-exporter
description: Prometheus exporter for Kubernetes, and game servers on it, on Proxmox VE
type: application
version: 0.1.0
keywords: [prometheus, proxmox, agones, openkruisegame]

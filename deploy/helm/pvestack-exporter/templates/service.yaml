apiVersion: v1
kind: Service
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
spec:
  # Headless: each replica has counters of its own, so each must be scraped.
  clusterIP: None
  selector:
    {{- include "pvestack.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 10221, targetPort: metrics}

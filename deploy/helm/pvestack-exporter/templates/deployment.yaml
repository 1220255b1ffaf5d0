{{- $repository := required "set image.repository; no image is published, so build one with `make image` and push it" .Values.image.repository -}}
{{- $tag := required "set image.tag" .Values.image.tag -}}
{{- $apart := dict "topologyKey" .Values.spread.topologyKey "labelSelector" (dict "matchLabels" (include "pvestack.selector" . | fromYaml)) -}}
{{- $tlsSecret := include "pvestack.tlsSecret" . -}}
{{- $scheme := include "pvestack.scheme" . | upper -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if or .Values.spread.required (gt (int .Values.replicas) 1) }}
  # An old pod goes first, since it may stand on the only host that a new one may take.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "pvestack.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "pvestack.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "pvestack.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "pvestack.name" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: exporter
          image: {{ printf "%s:%s" $repository $tag | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --config.file=/etc/pvestack_exporter/config.yml
            {{- if $tlsSecret }}
            - --web.config.file=/etc/pvestack_exporter/web.yml
            {{- end }}
            {{- range $name, $on := .Values.collectors }}
            {{- $onByDefault := not (has $name (list "agent" "backup_files" "disk")) }}
            {{- if ne $on $onByDefault }}
            - --{{ if not $on }}no-{{ end }}collector.{{ $name }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            {{- if regexMatch "^--(no-)?collector\\." . }}{{ fail "turn collectors on and off in collectors, not in extraArgs, so that the permissions follow" }}{{ end }}
            {{- if and $tlsSecret (hasPrefix "--web.config.file" .) }}{{ fail "give tls.existingSecret or --web.config.file in extraArgs, not both" }}{{ end }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 10221}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics, scheme: {{ $scheme -}} }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics, scheme: {{ $scheme -}} }
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath, so that a new token or certificate reaches the running pod.
            - {name: config, mountPath: /etc/pvestack_exporter, readOnly: true}
      volumes:
        - name: config
          projected:
            defaultMode: 288 # 0440
            sources:
              - configMap:
                  name: {{ include "pvestack.name" . }}
              {{- with $tlsSecret }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
              {{- range $kind, $sources := pick .Values "proxmox" "pbs" }}
              {{- range $i, $source := $sources }}
              - secret:
                  name: {{ quote .existingSecret }}
                  items:
                    - {key: {{ .tokenKey | default "token" | quote }}, path: {{ $kind }}-{{ $i }}.token}
                    {{- with .caKey }}
                    - {key: {{ quote . }}, path: {{ $kind }}-{{ $i }}.pem}
                    {{- end }}
              {{- end }}
              {{- end }}
      affinity:
        podAntiAffinity:
          {{- if .Values.spread.required }}
          requiredDuringSchedulingIgnoredDuringExecution:
            - {{ toJson $apart }}
          {{- else }}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm: {{ toJson $apart }}
          {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "priorityClassName" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}

{{- $credentials := printf "%s-credentials" .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $credentials }}
  labels:
    {{- include "redis.labels" . | nindent 4 }}
data:
  sentinel-host: {{ printf "%s-sentinel.%s.svc" .Release.Name .Release.Namespace | b64enc }}
  sentinel-port: {{ b64enc "26379" }}
  master-name: {{ b64enc "mymaster" }}
  # Generated once, and then read back from the cluster.
  password: {{ lookup "v1" "Secret" .Release.Namespace $credentials | dig "data" "password" "" | default (randAlphaNum 32 | b64enc) | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
  labels:
    {{- include "redis.labels" . | nindent 4 }}
data:
  {{- include "redis.files" . | nindent 2 }}
  # Not among the files above, so that scaling restarts nothing.
  servers: |
    {{- range until (int .Values.replicas) }}
    {{ include "redis.stem" $ }}-replica-{{ . }}.{{ $.Release.Name }}-pods.{{ $.Release.Namespace }}.svc
    {{- end }}

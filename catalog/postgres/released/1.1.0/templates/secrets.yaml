{{- /* Passwords are generated once and then read back from the cluster. Both Secrets need them, so both are here. */}}
{{- $credentials := printf "%s-credentials" .Release.Name }}
{{- $internal := printf "%s-internal" .Release.Name }}
{{- $stored := merge (dict)
      (lookup "v1" "Secret" .Release.Namespace $internal | dig "data" (dict))
      (lookup "v1" "Secret" .Release.Namespace $credentials | dig "data" (dict)) }}

{{- $keys := dict "app" "password" "replicator" "replication-password" }}
{{- range .Values.users }}
  {{- include "postgres.checkName" (dict "field" "users" "name" .name "reserved" (list "app" "postgres" "replicator" "public" "none")) }}
  {{- $_ := set $keys .name (printf "%s.password" .name) }}
{{- end }}
{{- $passwords := dict }}
{{- range $role, $key := $keys }}
  {{- $_ := set $passwords $role (get $stored $key | b64dec | default (randAlphaNum 32)) }}
{{- end }}

{{- $owners := dict "app" "app" }}
{{- range .Values.databases }}
  {{- include "postgres.checkName" (dict "field" "databases" "name" .name "reserved" (list "app" "postgres" "template0" "template1")) }}
  {{- $owner := .owner | default "app" }}
  {{- if or (not (hasKey $keys $owner)) (eq $owner "replicator") }}
    {{- fail (printf "databases: the owner %q of %s is not in users" $owner .name) }}
  {{- end }}
  {{- $_ := set $owners .name $owner }}
{{- end }}

{{- $host := printf "%s-rw.%s.svc" .Release.Name .Release.Namespace }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $credentials }}
  labels:
    {{- include "postgres.labels" . | nindent 4 }}
data:
  host: {{ b64enc $host }}
  read-host: {{ printf "%s-ro.%s.svc" .Release.Name .Release.Namespace | b64enc }}
  port: {{ b64enc "5432" }}
  database: {{ b64enc "app" }}
  username: {{ b64enc "app" }}
  uri: {{ printf "postgresql://app:%s@%s:5432/app" (urlquery $passwords.app | replace "+" "%20") $host | b64enc }}
  {{- range $role, $key := omit $keys "replicator" }}
  {{ $key }}: {{ get $passwords $role | b64enc | quote }}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $internal }}
  labels:
    {{- include "postgres.labels" . | nindent 4 }}
data:
  replication-password: {{ b64enc $passwords.replicator | quote }}
  provision.sql: {{ include "postgres.provision" (dict "passwords" $passwords "owners" $owners) | b64enc }}

{{- with include "chandler.billing.stores" . }}
# A Secret, since a store's URL may hold a password.
apiVersion: v1
kind: Secret
metadata:
  name: chandler-usage-stores
  namespace: {{ $.Release.Namespace | quote }}
data:
  {{ include "chandler.billing.file" $ }}: {{ b64enc . }}
{{- end }}
{{- with .Values.billing.dedicated }}
{{- if .enabled }}
{{- if lt (int .replicas) 1 }}
{{- fail "billing.dedicated.replicas must be at least 1" }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: chandler-usage
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "chandler.labels" "usage-store" | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "chandler.labels" "usage-store" | nindent 4 }}
  ports:
  - {name: http, port: 8428}
---
# The replicas know nothing of each other: the controller writes to each, and the server reads from
# any. Their volumes outlive an uninstall.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chandler-usage
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "chandler.labels" "usage-store" | nindent 4 }}
spec:
  serviceName: chandler-usage
  replicas: {{ .replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "chandler.labels" "usage-store" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "chandler.labels" "usage-store" | nindent 8 }}
        chandler.io/has-password: "true"
    spec:
      automountServiceAccountToken: false
      {{- include "chandler.placement" $.Values | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        {{- if include "chandler.store.fixedIDs" $ }}
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "chandler.labels" "usage-store" | nindent 12 }}
      containers:
      - name: victoria-metrics
        image: {{ .image | quote }}
        args:
        - -storageDataPath=/data
        - {{ printf "-retentionPeriod=%v" .retention | quote }}
        - -denyQueriesOutsideRetention
        - -enableTCP6
        - -httpAuth.username=chandler
        - -httpAuth.password=file://{{ include "chandler.password.file" $ }}
        ports:
        - {name: http, containerPort: 8428}
        readinessProbe:
          httpGet: {path: /health, port: http}
        resources: {{ toJson .resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {{ include "chandler.password.mount" $ }}
      volumes:
      - {{ include "chandler.password.volume" $ }}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .storageClassName }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ quote .size }}}
---
{{ include "chandler.budget" (dict "root" $ "name" "usage-store") }}
{{- end }}
{{- end }}

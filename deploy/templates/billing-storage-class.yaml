{{- /* Renders nothing. It refuses an install whose dedicated stores would wait for a volume for ever. */}}
{{- if and .Values.billing.dedicated.enabled (include "chandler.online" .) }}
{{- $wanted := .Values.billing.dedicated.storageClassName | default "" }}

{{- $missing := 0 }}
{{- range until (int .Values.billing.dedicated.replicas) }}
  {{- $claim := lookup "v1" "PersistentVolumeClaim" $.Release.Namespace (printf "data-chandler-usage-%d" .) }}
  {{- $byHand := and $claim (ne (dig "metadata" "labels" "app.kubernetes.io/component" "" $claim) "usage-store") }}
  {{- if not (or $byHand (dig "spec" "volumeName" "" $claim)) }}
    {{- $missing = add1 $missing }}
  {{- end }}
{{- end }}

{{- if $missing }}
  {{- $names := list }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- $names = append $names .metadata.name }}
    {{- $marks := pick (.metadata.annotations | default dict) "storageclass.kubernetes.io/is-default-class" "storageclass.beta.kubernetes.io/is-default-class" }}
    {{- if or (eq .metadata.name $wanted) (and (not $wanted) (has "true" (values $marks))) }}
      {{- $missing = 0 }}
    {{- end }}
  {{- end }}
  {{- if $missing }}
    {{- /* Volumes that were made by hand need no StorageClass. */}}
    {{- range (lookup "v1" "PersistentVolume" "" "").items }}
      {{- if and (eq (dig "status" "phase" "" .) "Available") (eq (dig "spec" "storageClassName" "" .) $wanted) }}
        {{- $missing = sub $missing 1 }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if gt $missing 0 }}
    {{- $cause := ternary "it is empty, and the cluster has no default StorageClass" (printf "there is no StorageClass %q" $wanted) (empty $wanted) }}
    {{- $remedy := ternary "the cluster has none, so install a storage driver and its class" (print "set it to one of: " (join ", " $names)) (empty $names) }}
    {{- fail (printf "billing.dedicated.storageClassName: %s; %s" $cause $remedy) }}
  {{- end }}
{{- end }}
{{- end }}

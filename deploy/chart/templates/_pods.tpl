{{- /* Returns the text of one object, with the values for pods put in. Any may be missing, as after --reuse-values. */ -}}
{{- define "syncdag.withPodValues" }}
{{- $object := fromYaml .text }}
{{- $kind := get $object "kind" }}
{{- if eq $kind "Deployment" }}
  {{- $pod := $object.spec.template.spec }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
    {{- with get $.values $field }}{{ $_ := set $pod $field . }}{{ end }}
  {{- end }}
  {{- if hasKey .values "replicas" }}{{ $_ := set $object.spec "replicas" .values.replicas }}{{ end }}
  {{- if hasKey .values "resources" }}{{ $_ := set (first $pod.containers) "resources" .values.resources }}{{ end }}
  {{- toYaml $object }}
{{- else if and (eq $kind "ServiceAccount") .values.imagePullSecrets }}
  {{- /* The pods of steps have the same image, and get its secrets from their account. */}}
  {{- set $object "imagePullSecrets" .values.imagePullSecrets | toYaml }}
{{- else }}
  {{- .text }}
{{- end }}
{{- end }}

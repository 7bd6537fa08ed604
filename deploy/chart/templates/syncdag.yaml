{{- /* The files are read as text and never rendered, so Argo's own expressions survive. */ -}}
{{- $apps := .Values.appNamespaces }}
{{- $text := printf "%s---\n%s" (.Files.Get "files/library.yaml") (.Files.Get "files/rbac.yaml") }}
{{- if not .Values.libraryOnly }}
{{ .Files.Get "files/crd.yaml" }}
{{- $text = printf "%s---\n%s" $text (.Files.Get "files/controller.yaml") }}
{{- end }}
{{- range $document := splitList "---\n" $text }}
{{- range $namespace := contains "namespace: argocd" $document | ternary $apps (slice $apps 0 1) }}
---
{{ $document
  | replace "namespace: argocd" (printf "namespace: %q" $namespace)
  | replace "namespace: syncdag" (printf "namespace: %q" $.Release.Namespace)
  | replace "namespace=argocd" (printf "namespace=%s" $namespace)
  | replace "namespaces=argocd" (printf "namespaces=%s" (join "," $apps))
  | replace "namespaces=syncdag" (printf "namespaces=%s" $.Release.Namespace)
  | replace "cross-namespace=false" (printf "cross-namespace=%t" $.Values.allowCrossNamespace)
  | replace "syncdag:dev" (quote $.Values.image) }}
{{- end }}
{{- end }}

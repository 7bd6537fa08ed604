{{- /* The files are read as text and never rendered, so Argo's own expressions survive. */ -}}
{{- $apps := .Values.appNamespaces }}
{{- $text := printf "%s---\n%s" (.Files.Get "files/library.yaml") (.Files.Get "files/rbac.yaml") }}
{{- $restrict := .Values.restrictTenants }}
{{- if kindIs "invalid" $restrict }}
{{- $installed := lookup "apps/v1" "Deployment" .Release.Namespace "syncdag-controller" }}
{{- $restrict = or (not $installed) (contains "--restrict-tenants=true" (toJson $installed.spec)) }}
{{- end }}
{{- if not .Values.libraryOnly }}
{{ .Files.Get "files/crd.yaml" }}
{{- $text = printf "%s---\n%s" $text (.Files.Get "files/controller.yaml") }}
{{- end }}
{{- if .Values.diagnose }}
{{- $text = printf "%s---\n%s" $text (.Files.Get "files/diagnose.yaml") }}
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
  | replace "syncdag:dev" (quote $.Values.image)
  | replace "restrict-tenants=true" (printf "restrict-tenants=%t" $restrict)
  | replace "--tenant-service-accounts=" (join "," $.Values.tenantServiceAccounts | printf "--tenant-service-accounts=%s" | quote)
  | replace "--tenant-images=" (join "," $.Values.tenantImages | printf "--tenant-images=%s" | quote)
  | replace "--tenant-templates=" (join "," $.Values.tenantTemplates | printf "--tenant-templates=%s" | quote) }}
{{- end }}
{{- end }}

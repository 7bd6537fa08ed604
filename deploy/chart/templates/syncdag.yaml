{{- /* The files are read as text and never rendered, so Argo's own expressions survive. */ -}}
{{- $apps := .Values.appNamespaces }}
{{- $library := .Files.Get "files/library.yaml" }}
{{- if or .Values.platformUser (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- $library = regexReplaceAll " +runAsUser: [0-9]+\n" $library "" }}
{{- end }}
{{- $text := printf "%s---\n%s" $library (.Files.Get "files/rbac.yaml") }}
{{- $restrict := ne (toString .Values.restrictTenants) "false" }}
{{- $network := print .Values.ca .Values.proxy .Values.noProxy }}
{{- $network = empty $network | ternary "none" (sha256sum $network | trunc 8) }}
{{- if contains "PRIVATE KEY" .Values.ca }}{{ fail "ca holds a private key; give only its certificates" }}{{ end }}
{{- if contains "@" .Values.proxy }}{{ fail "proxy has a password; put it into the Secret syncdag-proxy instead, as HTTPS_PROXY and HTTP_PROXY" }}{{ end }}
{{- if not .Values.libraryOnly }}
{{ .Files.Get "files/crd.yaml" }}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- $binding := eq (first $apps | toString) "argocd" | ternary "syncdag-hold" (first $apps | printf "syncdag-hold-%v") }}
---
{{ .Files.Get "files/policy.yaml" | replace "{name: syncdag-hold}" (printf "{name: %s}" $binding) | replace "namespace: argocd" (first $apps | printf "namespace: %q") }}
{{- end }}
{{- with .Values.ca }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: syncdag-ca, namespace: {{ quote $.Release.Namespace }}}
data: {{ dict "ca.crt" . | toJson }}
{{- end }}
{{- with .Values.proxy }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: syncdag-proxy, namespace: {{ quote $.Release.Namespace }}}
data: {{ dict "HTTPS_PROXY" . "HTTP_PROXY" . "NO_PROXY" $.Values.noProxy | toJson }}
{{- end }}
{{- if .Values.extension }}
---
{{ .Files.Get "files/extension.yaml" | replace "namespace: argocd" (first $apps | printf "namespace: %q") | replace "namespace: syncdag" (printf "namespace: %q" .Release.Namespace) }}
{{- end }}
{{- $text = printf "%s---\n%s" $text (.Files.Get "files/controller.yaml") }}
{{- end }}
{{- if .Values.diagnose }}
{{- $text = printf "%s---\n%s" $text (.Files.Get "files/diagnose.yaml") }}
{{- end }}
{{- range $document := splitList "---\n" $text }}
{{- range $namespace := contains "namespace: argocd" $document | ternary $apps (slice $apps 0 1) }}
{{- $placed := $document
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
  | replace "extension-address=0" (empty $.Values.extension | ternary "extension-address=0" "extension-address=:8082")
  | replace "network: none" (printf "network: %q" $network)
  | replace "--tenant-notifications=" (join "," $.Values.tenantNotifications | printf "--tenant-notifications=%s" | quote)
  | replace "--tenant-templates=" (join "," $.Values.tenantTemplates | printf "--tenant-templates=%s" | quote) }}
---
{{ include "syncdag.withPodValues" (dict "text" $placed "values" $.Values) }}
{{- end }}
{{- end }}

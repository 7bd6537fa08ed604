{{- if and (.Values.serviceMonitor).enabled (not .Values.libraryOnly) }}
apiVersion: v1
kind: Service
metadata:
  name: syncdag-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {app.kubernetes.io/name: syncdag-metrics}
spec:
  selector: {app.kubernetes.io/name: syncdag-controller}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: syncdag
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.serviceMonitor.labels }}
  labels: {{ toJson . }}
  {{- end }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: syncdag-metrics}
  endpoints:
    - port: metrics
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ quote . }}
      {{- end }}
{{- end }}

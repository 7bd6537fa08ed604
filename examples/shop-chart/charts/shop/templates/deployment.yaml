apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations:
    example.com/release: {{ required "set release in a values file" .Values.release | quote }}
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        release: {{ .Values.release | quote }}
    spec:
      containers:
        - name: main
          image: {{ .Values.image }}

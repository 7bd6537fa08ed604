apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager
  annotations:
    example.com/release: "1"
    example.com/ready-after: 2s
spec:
  selector:
    matchLabels: {app: cert-manager}
  template:
    metadata:
      labels: {app: cert-manager}
    spec:
      containers:
        - name: main
          image: registry.example.com/cert-manager:1

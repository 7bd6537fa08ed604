apiVersion: apps/v1
kind: Deployment
metadata:
  name: metrics
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      containers:
        - name: main
          image: registry.example.com/metrics:1

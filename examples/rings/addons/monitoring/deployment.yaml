apiVersion: apps/v1
kind: Deployment
metadata:
  name: monitoring
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: monitoring}
  template:
    metadata:
      labels: {app: monitoring, release: "1"}
    spec:
      containers:
        - name: main
          image: registry.example.com/monitoring:1

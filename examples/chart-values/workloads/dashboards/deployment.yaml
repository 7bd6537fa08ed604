apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboards
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: dashboards}
  template:
    metadata:
      labels: {app: dashboards}
    spec:
      containers:
        - name: main
          image: registry.example.com/dashboards:1

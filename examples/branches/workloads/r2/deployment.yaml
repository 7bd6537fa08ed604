apiVersion: apps/v1
kind: Deployment
metadata:
  name: r2
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: r2}
  template:
    metadata:
      labels: {app: r2}
    spec:
      containers:
        - name: main
          image: registry.example.com/r2:1

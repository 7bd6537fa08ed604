apiVersion: apps/v1
kind: Deployment
metadata:
  name: staging
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: staging}
  template:
    metadata:
      labels: {app: staging}
    spec:
      containers:
        - name: main
          image: registry.example.com/staging:1

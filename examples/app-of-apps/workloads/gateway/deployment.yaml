apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: main
          image: registry.example.com/gateway:1

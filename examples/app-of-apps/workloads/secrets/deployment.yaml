apiVersion: apps/v1
kind: Deployment
metadata:
  name: secrets
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: secrets}
  template:
    metadata:
      labels: {app: secrets}
    spec:
      containers:
        - name: main
          image: registry.example.com/secrets:1

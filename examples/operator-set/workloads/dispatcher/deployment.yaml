apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: dispatcher}
  template:
    metadata:
      labels: {app: dispatcher}
    spec:
      containers:
        - name: main
          image: registry.example.com/dispatcher:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: r1
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: r1}
  template:
    metadata:
      labels: {app: r1}
    spec:
      containers:
        - name: main
          image: registry.example.com/r1:1

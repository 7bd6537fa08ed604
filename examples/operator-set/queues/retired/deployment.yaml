apiVersion: apps/v1
kind: Deployment
metadata:
  name: retired-queue
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: retired-queue}
  template:
    metadata:
      labels: {app: retired-queue}
    spec:
      containers:
        - name: main
          image: registry.example.com/retired-queue:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: email-queue
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: email-queue}
  template:
    metadata:
      labels: {app: email-queue}
    spec:
      containers:
        - name: main
          image: registry.example.com/email-queue:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing-queue
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: billing-queue}
  template:
    metadata:
      labels: {app: billing-queue}
    spec:
      containers:
        - name: main
          image: registry.example.com/billing-queue:1

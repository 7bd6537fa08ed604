apiVersion: apps/v1
kind: Deployment
metadata:
  name: kyverno
  annotations:
    example.com/release: "1"
    example.com/ready-after: 2s
spec:
  selector:
    matchLabels: {app: kyverno}
  template:
    metadata:
      labels: {app: kyverno}
    spec:
      containers:
        - name: main
          image: registry.example.com/kyverno:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: r4
  annotations:
    example.com/release: "1"
    example.com/ready-after: 20s
spec:
  selector:
    matchLabels: {app: r4}
  template:
    metadata:
      labels: {app: r4}
    spec:
      containers:
        - name: main
          image: registry.example.com/r4:1

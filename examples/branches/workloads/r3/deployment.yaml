apiVersion: apps/v1
kind: Deployment
metadata:
  name: r3
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: r3}
  template:
    metadata:
      labels: {app: r3}
    spec:
      containers:
        - name: main
          image: registry.example.com/r3:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: r5
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: r5}
  template:
    metadata:
      labels: {app: r5}
    spec:
      containers:
        - name: main
          image: registry.example.com/r5:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: mesh
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: mesh}
  template:
    metadata:
      labels: {app: mesh}
    spec:
      containers:
        - name: main
          image: registry.example.com/mesh:1

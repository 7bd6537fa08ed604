apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache-west
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: cache-west}
  template:
    metadata:
      labels: {app: cache-west}
    spec:
      containers:
        - name: main
          image: registry.example.com/cache-west:1

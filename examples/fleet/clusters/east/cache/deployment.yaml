apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache-east
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: cache-east}
  template:
    metadata:
      labels: {app: cache-east}
    spec:
      containers:
        - name: main
          image: registry.example.com/cache-east:1

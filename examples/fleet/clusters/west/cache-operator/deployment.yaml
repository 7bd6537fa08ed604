apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache-operator-west
  annotations:
    example.com/release: "1"
    example.com/ready-after: 12s
spec:
  selector:
    matchLabels: {app: cache-operator-west}
  template:
    metadata:
      labels: {app: cache-operator-west}
    spec:
      containers:
        - name: main
          image: registry.example.com/cache-operator-west:1

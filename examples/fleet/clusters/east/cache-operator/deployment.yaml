apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache-operator-east
  annotations:
    example.com/release: "1"
    example.com/ready-after: 500ms
spec:
  selector:
    matchLabels: {app: cache-operator-east}
  template:
    metadata:
      labels: {app: cache-operator-east}
    spec:
      containers:
        - name: main
          image: registry.example.com/cache-operator-east:1

apiVersion: apps/v1
kind: Deployment
metadata:
  name: postgres-operator
  annotations:
    example.com/release: "1"
    example.com/ready-after: 2s
spec:
  selector:
    matchLabels: {app: postgres-operator}
  template:
    metadata:
      labels: {app: postgres-operator}
    spec:
      containers:
        - name: main
          image: registry.example.com/postgres-operator:1

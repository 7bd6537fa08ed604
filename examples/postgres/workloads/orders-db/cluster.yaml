apiVersion: postgres.example.com/v1
kind: Cluster
metadata:
  name: orders-db
  annotations:
    example.com/release: "1"
spec:
  instances: 3

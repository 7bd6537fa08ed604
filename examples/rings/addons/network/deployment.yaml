apiVersion: apps/v1
kind: Deployment
metadata:
  name: network
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: network}
  template:
    metadata:
      labels: {app: network, release: "1"}
    spec:
      containers:
        - name: main
          image: registry.example.com/network:1

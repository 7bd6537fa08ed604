apiVersion: apps/v1
kind: Deployment
metadata:
  name: dns
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: dns}
  template:
    metadata:
      labels: {app: dns}
    spec:
      containers:
        - name: main
          image: registry.example.com/dns:1

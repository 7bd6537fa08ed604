apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress-controller
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: ingress-controller}
  template:
    metadata:
      labels: {app: ingress-controller}
    spec:
      containers:
        - name: main
          image: registry.example.com/ingress-controller:1

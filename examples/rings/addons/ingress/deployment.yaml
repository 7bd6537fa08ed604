apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: ingress}
  template:
    metadata:
      labels: {app: ingress, release: "1"}
    spec:
      containers:
        - name: main
          image: registry.example.com/ingress:1

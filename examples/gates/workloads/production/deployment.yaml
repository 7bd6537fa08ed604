apiVersion: apps/v1
kind: Deployment
metadata:
  name: production
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: production}
  template:
    metadata:
      labels: {app: production}
    spec:
      containers:
        - name: main
          image: registry.example.com/production:1

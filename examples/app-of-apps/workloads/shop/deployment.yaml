apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: main
          image: registry.example.com/shop:1

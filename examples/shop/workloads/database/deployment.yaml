apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-database
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: shop-database}
  template:
    metadata:
      labels: {app: shop-database, release: "1"}
    spec:
      containers:
        - name: main
          image: registry.example.com/shop:1

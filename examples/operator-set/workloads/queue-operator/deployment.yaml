apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue-operator
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: queue-operator}
  template:
    metadata:
      labels: {app: queue-operator}
    spec:
      containers:
        - name: main
          image: registry.example.com/queue-operator:1

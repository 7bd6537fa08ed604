apiVersion: apps/v1
kind: Deployment
metadata:
  name: overprovisioner
  annotations:
    example.com/release: "1"
    example.com/ready-after: 1s
spec:
  selector:
    matchLabels: {app: overprovisioner}
  template:
    metadata:
      labels: {app: overprovisioner}
    spec:
      priorityClassName: priority-classes
      containers:
        - name: main
          image: registry.example.com/overprovisioner:1

apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: priority-classes
  annotations:
    example.com/release: "1"
value: -1

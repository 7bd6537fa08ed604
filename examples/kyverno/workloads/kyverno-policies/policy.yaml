apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: kyverno-policies
  annotations:
    example.com/release: "1"
spec:
  background: true

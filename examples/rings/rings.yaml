# kubectl patch appgraph fleet --type merge --patch-file rings.yaml
spec:
  grace: 5s
  rings:
    - name: canary
      apps: {selector: {matchLabels: {ring: canary}}}
      after: [{template: soak, parameters: {duration: 5s}}]
      onFailure: RollBackRing
    - name: prod
      apps: {selector: {matchLabels: {ring: prod}}}
      before: [{template: approve}]
      maxUpdate: 50%
      maxFailures: 1

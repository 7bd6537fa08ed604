# After `syncdag init`:
#   kubectl -n argocd patch appgraph storefront --type merge --patch-file gates.yaml
spec:
  overrides:
    - apps: {names: [shop-staging]}
      after:
        - {workflowTemplate: shop-checks, template: smoke-test}
    - apps: {names: [shop-production]}
      before:
        - {template: approve}

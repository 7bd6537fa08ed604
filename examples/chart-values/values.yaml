# Values of a chart that has argocd-apps as a dependency.
argocd-apps:
  projects:
    observability:
      namespace: argocd
      sourceRepos: ["*"]
      destinations: [{server: "*", namespace: "*"}]
      clusterResourceWhitelist: [{group: "", kind: Namespace}]
  applications:
    metrics:
      namespace: argocd
      additionalLabels: {example: chart-values}
      project: observability
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: workloads/metrics
      destination: {server: "https://kubernetes.default.svc", namespace: observability}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
    dashboards:
      namespace: argocd
      additionalLabels: {example: chart-values}
      additionalAnnotations:
        argocd.argoproj.io/depends-on: metrics
      project: observability
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: workloads/dashboards
      destination: {server: "https://kubernetes.default.svc", namespace: observability}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]

# Gives AppGraphs a health in Argo CD:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.syncdag.io_AppGraph: |
    local health = {status = "Progressing", message = "waiting for the controller"}
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return health
    end
    local holds = {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      holds[condition.type] = condition.status == "True"
      if condition.type == "Ready" then
        health.message = condition.message
      end
    end
    if obj.status.managedBy ~= nil then
      -- One of its own apps manages it, and each would wait for the other.
      health.status = "Healthy"
    elseif obj.spec.suspend then
      health.status = "Suspended"
    elseif holds.Stalled then
      health.status = "Degraded"
    elseif holds.Ready then
      health.status = "Healthy"
    end
    return health

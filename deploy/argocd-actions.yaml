# Gives AppGraphs the actions suspend, resume and retry in Argo CD:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd-actions.yaml
data:
  resource.customizations.actions.syncdag.io_AppGraph: |
    discovery.lua: |
      local anyFailed = false
      for _, app in ipairs(obj.status ~= nil and obj.status.apps or {}) do
        anyFailed = anyFailed or app.state == "Failed"
      end
      local suspended = obj.spec.suspend == true
      return {suspend = {disabled = suspended}, resume = {disabled = not suspended}, retry = {disabled = not anyFailed}}
    definitions:
      - name: suspend
        action.lua: |
          obj.spec.suspend = true
          return obj
      - name: resume
        action.lua: |
          obj.spec.suspend = nil
          return obj
      - name: retry
        action.lua: |
          -- The names are those of Kubernetes objects, so they need no escaping.
          local failed = {}
          for _, app in ipairs(obj.status.apps or {}) do
            if app.state == "Failed" then
              table.insert(failed, '"' .. app.name .. '"')
            end
          end
          -- A request that names no app would be for all of them.
          if #failed > 0 then
            obj.metadata.annotations = obj.metadata.annotations or {}
            -- A request begins with its ID. With no string library, that is told by where it sorts.
            local request = obj.metadata.annotations["syncdag.io/request"]
            local answered = '{"id":"' .. (obj.status.answer and obj.status.answer.id or "")
            if request and not (request > answered .. '"' and request < answered .. '#') then
              error("an earlier request waits for its answer; try again in a moment")
            end
            obj.metadata.annotations["syncdag.io/request"] = '{"id":"argocd-' .. obj.metadata.resourceVersion ..
              '","by":"a user of Argo CD","apps":[' .. table.concat(failed, ",") .. ']}'
          end
          return obj

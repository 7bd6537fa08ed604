# Held apps do not sync while the controller or Argo Workflows is down. These rules tell you so.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: syncdag
  namespace: syncdag
spec:
  groups:
    - name: syncdag
      rules:
        - alert: SyncdagDown
          expr: absent(syncdag_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No syncdag controller is leading, so held apps are not synced.
            description: Repair the controller, or give the apps back to auto-sync with `syncdag unhold GRAPH`.
        - alert: SyncdagRunStuck
          expr: time() - (syncdag_oldest_run_start_time_seconds > 0) > 3600
          labels: {severity: critical}
          annotations:
            summary: A run of {{ $labels.graph }} has not ended in an hour.
            description: Argo Workflows may be down, or a gate may be waiting. `syncdag status {{ $labels.graph }}` tells.
        - alert: SyncdagAppsStalled
          expr: syncdag_apps{state=~"Failed|Invalid"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Apps of {{ $labels.graph }} are {{ $labels.state }}, and hold up those after them.
            description: Run `syncdag why APP`.

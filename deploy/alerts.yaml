# Held apps do not sync while the controller is down. These rules tell you so.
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
        - alert: SyncdagReconcileBroken
          expr: increase(syncdag_broken_reconciles_total[30m]) > 0
          labels: {severity: critical}
          annotations:
            summary: The controller cannot work on {{ $labels.graph }}, so its held apps are not synced.
            description: "`syncdag status {{ $labels.graph }}` and the controller's log tell why."
        - alert: SyncdagRunStuck
          expr: time() - (syncdag_oldest_run_start_time_seconds > 0) > 3600 unless on (graph, graph_namespace) syncdag_approval_pending
          labels: {severity: critical}
          annotations:
            summary: A run of {{ $labels.graph }} has not ended in an hour.
            description: A sync or a gate has not ended, or a gate that is a pod waits for Argo Workflows. `syncdag status {{ $labels.graph }}` tells.
        - alert: SyncdagAppsStalled
          expr: syncdag_apps{state=~"Failed|Invalid"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Apps of {{ $labels.graph }} are {{ $labels.state }}, and hold up those after them.
            description: Run `syncdag why APP`.
        - alert: SyncdagApprovalWaiting
          expr: syncdag_approval_pending == 1
          for: 4h
          labels: {severity: info}
          annotations:
            summary: "{{ $labels.app }} has waited four hours for an approval."
            description: "`syncdag approve {{ $labels.app }} --dry-run` shows what for."
        - alert: SyncdagChangeNotReleased
          expr: time() - syncdag_app_pending_since_seconds > 86400
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.app }} has had a change to release for a day."
            description: Run `syncdag why {{ $labels.app }}`.
        - alert: SyncdagAppsUnordered
          expr: syncdag_unordered_apps > 0
          for: 30m
          labels: {severity: info}
          annotations:
            summary: Argo CD syncs apps of {{ $labels.graph }} by itself, ahead of the order.
            description: "`syncdag status {{ $labels.graph }}` names them."

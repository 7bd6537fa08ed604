# Sets the status of each released commit on GitLab. Add these keys to your ConfigMap, if you have one.
# The Secret syncdag-notifications-secret needs gitlab-token, a token with the scope api.
# A commit that a later one has overtaken succeeds once every app has passed that one, and its description says so.
apiVersion: v1
kind: ConfigMap
metadata: {name: syncdag-notifications-cm, namespace: argocd}
data:
  subscriptions: |
    - recipients: [gitlab]
      triggers: [on-started, on-complete, on-superseded, on-failed, on-rolled-back]
  service.webhook.gitlab: |
    url: https://gitlab.com/api/v4
    headers:
      - {name: PRIVATE-TOKEN, value: $gitlab-token}
      - {name: Content-Type, value: application/json}
  template.gitlab: |
    # An empty message is not sent, so this leaves out charts, and repositories on other hosts.
    message: '{{ if eq .repositoryHost "gitlab.com" }}{{ .summary }}{{ end }}'
    webhook:
      gitlab:
        method: POST
        path: /projects/{{ .repositoryPath | urlquery }}/statuses/{{ .revision }}
        body: |
          {{- $states := dict "on-started" "running" "on-complete" "success" "on-superseded" "success" -}}
          {
            "state": {{ get $states .trigger | default "failed" | toJson }},
            "name": {{ printf "syncdag/%s/%s" .namespace .graph | toJson }},
            "description": {{ printf "%.255s" .cause | toJson }}
          }

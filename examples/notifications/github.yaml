# Sets the status of each released commit on GitHub. Add these keys to your ConfigMap, if you have one.
# The Secret syncdag-notifications-secret needs github-token, a token that may write commit statuses.
# A commit that a later one has overtaken succeeds once every app has passed that one, and its description says so.
apiVersion: v1
kind: ConfigMap
metadata: {name: syncdag-notifications-cm, namespace: argocd}
data:
  subscriptions: |
    - recipients: [github]
      triggers: [on-started, on-complete, on-superseded, on-failed, on-rolled-back]
  service.webhook.github: |
    url: https://api.github.com
    headers:
      - {name: Authorization, value: Bearer $github-token}
      - {name: Content-Type, value: application/json}
  template.github: |
    # An empty message is not sent, so this leaves out charts, and repositories on other hosts.
    message: '{{ if eq .repositoryHost "github.com" }}{{ .summary }}{{ end }}'
    webhook:
      github:
        method: POST
        path: /repos/{{ .repositoryPath }}/statuses/{{ .revision }}
        body: |
          {{- $states := dict "on-started" "pending" "on-complete" "success" "on-superseded" "success" -}}
          {
            "state": {{ get $states .trigger | default "failure" | toJson }},
            "context": {{ printf "syncdag/%s/%s" .namespace .graph | toJson }},
            "description": {{ printf "%.140s" .cause | toJson }}
          }

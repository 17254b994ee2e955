# Sends notifications to the URLs in a file, one on each line. Store the file, and add this to the
# kustomization of cron, webhook or fleet:
#
#   kubectl -n gitsync create secret generic gitsync-notify --from-file=urls=FILE
#
#   components: [../notify]
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
secretGenerator:
  - name: gitsync-settings
    namespace: gitsync
    behavior: merge
    literals: [GITSYNC_NOTIFY_FILE=/etc/gitsync/notify/urls]
patches:
  - path: cronjob.yaml
    target: {kind: CronJob, name: gitsync}
  - path: deployment.yaml
    target: {kind: Deployment, name: gitsync}

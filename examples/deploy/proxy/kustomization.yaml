# For a cluster with a cluster-wide proxy. Fill in proxy.env, and add this to the kustomization of cron,
# webhook or fleet:
#
#   components: [../proxy]
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - trust.yaml
secretGenerator:
  - name: gitsync-settings
    namespace: gitsync
    behavior: merge
    envs: [proxy.env]
patches:
  - path: cronjob.yaml
    target: {kind: CronJob, name: gitsync}
  - path: deployment.yaml
    target: {kind: Deployment, name: gitsync}

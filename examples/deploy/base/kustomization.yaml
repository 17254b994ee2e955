# What every way of running gitsync needs. It names no namespace but its own and the Node Tuning Operator's,
# so it installs on a standalone cluster and on a management cluster alike. ../hypershift and ../kata add
# the namespaces that only some clusters have.
#
# Do not set `namespace:` here or in an overlay: it would move the Roles out of the operator's namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - read.yaml
  - write.yaml
  - operator.yaml
  - nodepool-policy.yaml
  - pool-policy.yaml

# A Secret, though nothing in it is secret: gitsync may write ConfigMaps in its own namespace, and must not
# be able to change which repository and which keys it trusts.
secretGenerator:
  - name: gitsync-settings
    namespace: gitsync
    envs: [settings.env]

apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitsync-read-hosted-secrets
rules:
  # Its status names the Secret.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
    # NAME-admin-kubeconfig, for each HostedCluster. Without this list, the right would cover pull secrets
    # and etcd keys as well.
    resourceNames: [hosted-admin-kubeconfig]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitsync-read-hosted-secrets
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitsync-read-hosted-secrets}
# Not gitsync-reader: a pull request can get at the token that reviews it.
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}

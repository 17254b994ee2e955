apiVersion: v1
kind: Namespace
metadata:
  name: gitsync-hosted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reader
  namespace: gitsync-hosted
automountServiceAccountToken: false
---
# The cluster fills in a token, which lasts until this Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: reader-token
  namespace: gitsync-hosted
  annotations:
    kubernetes.io/service-account.name: reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-read-hosted
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [tuned.openshift.io]
    resources: [profiles]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitsync-read-hosted
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitsync-read-hosted}
subjects:
  - {kind: ServiceAccount, name: reader, namespace: gitsync-hosted}

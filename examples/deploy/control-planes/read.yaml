apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-read-control-planes
rules:
  # How many of a NodePool's machines are updated.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets]
    verbs: [list]
  # The kernel arguments that the Node Tuning Operator has generated for each NodePool, and the status of
  # its PerformanceProfile.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitsync-read-control-planes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitsync-read-control-planes}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
  - {kind: ServiceAccount, name: gitsync-reader, namespace: gitsync}

# What the writer has beyond read.yaml. Server-side apply takes `patch`, and `create` for a new object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-write
rules:
  # Owned whole, and so pruned. Whoever can write a MachineConfig or a Tuned is root on the nodes: drop the
  # kinds that your repository does not hold.
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs, kubeletconfigs, containerruntimeconfigs]
    verbs: [create, patch, delete]
  - apiGroups: [performance.openshift.io]
    resources: [performanceprofiles]
    verbs: [create, patch, delete]
  # Owned in part, and never deleted. Pools are for `managePools` and `rollout.oneReboot`, and
  # pool-policy.yaml narrows these rights.
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [create, patch]
  - apiGroups: [kataconfiguration.openshift.io]
    resources: [kataconfigs]
    verbs: [create, patch]
  - apiGroups: [config.openshift.io]
    resources: [nodes]
    resourceNames: [cluster]
    verbs: [patch]
  # An Event goes beside its object, or to `default` if that is cluster-scoped.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitsync-write
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitsync-write}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitsync-write
  namespace: openshift-cluster-node-tuning-operator
rules:
  - apiGroups: [tuned.openshift.io]
    resources: [tuneds]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitsync-write
  namespace: openshift-cluster-node-tuning-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitsync-write}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
---
# The record, the orders (a pass marks an approval as used, and notes a rollback) and the Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitsync-write
  namespace: gitsync
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitsync-write
  namespace: gitsync
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitsync-write}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
---
# ../hypershift binds this, one namespace at a time. nodepool-policy.yaml narrows `patch` to two lists and a pause.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-write-nodepools
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [nodepools]
    verbs: [patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, patch, delete]

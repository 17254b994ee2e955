# What it takes to make a plan. The writer and the reader both have it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-read
rules:
  # The cluster-scoped kinds that Git can hold.
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs, kubeletconfigs, containerruntimeconfigs, machineconfigpools]
    verbs: [get, list]
  - apiGroups: [performance.openshift.io]
    resources: [performanceprofiles]
    verbs: [get, list]
  - apiGroups: [kataconfiguration.openshift.io]
    resources: [kataconfigs]
    verbs: [get, list]
  - apiGroups: [config.openshift.io]
    resources: [nodes]
    verbs: [get, list]
  # Which nodes a change hits, and whether its rollout is healthy.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineosconfigs]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [machineconfigurations, kubeapiservers, kubecontrollermanagers]
    verbs: [list]
  # The OpenShift release, on which a change's effect depends.
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [get, list]
  # The cluster's own schemas: known fields, and defaults that are not drift.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
    resourceNames:
      - containerruntimeconfigs.machineconfiguration.openshift.io
      - kataconfigs.kataconfiguration.openshift.io
      - kubeletconfigs.machineconfiguration.openshift.io
      - machineconfigpools.machineconfiguration.openshift.io
      - machineconfigs.machineconfiguration.openshift.io
      - nodepools.hypershift.openshift.io
      - nodes.config.openshift.io
      - performanceprofiles.performance.openshift.io
      - tuneds.tuned.openshift.io
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitsync-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitsync-read}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
  - {kind: ServiceAccount, name: gitsync-reader, namespace: gitsync}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitsync-read
  namespace: openshift-cluster-node-tuning-operator
rules:
  - apiGroups: [tuned.openshift.io]
    resources: [tuneds]
    verbs: [get, list]
  - apiGroups: [tuned.openshift.io]
    resources: [profiles]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitsync-read
  namespace: openshift-cluster-node-tuning-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitsync-read}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
  - {kind: ServiceAccount, name: gitsync-reader, namespace: gitsync}
---
# The record and the Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitsync-read
  namespace: gitsync
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitsync-read
  namespace: gitsync
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitsync-read}
subjects:
  - {kind: ServiceAccount, name: gitsync, namespace: gitsync}
  - {kind: ServiceAccount, name: gitsync-reader, namespace: gitsync}
---
# ../hypershift binds this, one namespace at a time.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-read-nodepools
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [nodepools]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
---
# `snapshot`, `import` and `explain` look for NodePools in all namespaces. The writer never does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitsync-find-nodepools
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [nodepools]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitsync-find-nodepools
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitsync-find-nodepools}
subjects:
  - {kind: ServiceAccount, name: gitsync-reader, namespace: gitsync}

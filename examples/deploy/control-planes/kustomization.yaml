# Optional, on a management cluster: a look into the namespaces of hosted control planes. RBAC cannot limit
# a list to a label, so this lets both accounts list every ConfigMap in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - read.yaml

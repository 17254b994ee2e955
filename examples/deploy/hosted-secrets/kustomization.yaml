# Optional, for --hosted-secrets, once for each namespace that holds HostedClusters. Whoever can read these
# Secrets is an administrator of those clusters: ../hosted-reader needs far less. See docs/hosted.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: clusters
resources:
  - read.yaml

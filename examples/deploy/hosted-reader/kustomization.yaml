# Apply this inside each hosted cluster, not on the management cluster. It makes an account that may list
# Nodes and TuneD Profiles, and a token for it. See docs/hosted.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - read.yaml

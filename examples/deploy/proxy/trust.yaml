# OpenShift's network operator fills this with the system's CAs and those of the proxy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gitsync-trusted-ca
  namespace: gitsync
  labels:
    config.openshift.io/inject-trusted-cabundle: "true"

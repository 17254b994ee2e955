# In place of the image's own CAs, where git and Python both look.
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: trusted-ca, mountPath: /etc/ssl/certs, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value:
    name: trusted-ca
    configMap:
      name: gitsync-trusted-ca
      items: [{key: ca-bundle.crt, path: ca-certificates.crt}]

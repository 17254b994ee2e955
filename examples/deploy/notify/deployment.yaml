# The whole folder is mounted: Kubernetes would not update a file that is mounted by subPath.
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: notify, mountPath: /etc/gitsync/notify, readOnly: true}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: notify, secret: {secretName: gitsync-notify}}

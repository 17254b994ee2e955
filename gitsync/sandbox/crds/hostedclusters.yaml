# A stand-in for the real definition of HostedCluster: enough of it to try and test gitsync.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostedclusters.hypershift.openshift.io
spec:
  group: hypershift.openshift.io
  scope: Namespaced
  names: {kind: HostedCluster, plural: hostedclusters}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              capabilities: {type: object, x-kubernetes-preserve-unknown-fields: true}
              infraID: {type: string}
              pausedUntil: {type: string}
              platform: {type: object, x-kubernetes-preserve-unknown-fields: true}
              release: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}

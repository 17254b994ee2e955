# A stand-in for the real definition of ClusterVersion: enough of it to try and test gitsync.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterversions.config.openshift.io
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: ClusterVersion, plural: clusterversions}
  versions:
  - name: v1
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
              channel: {type: string}
              clusterID: {type: string}
              desiredUpdate: {type: object, x-kubernetes-preserve-unknown-fields: true}
              overrides:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [kind, group, namespace, name]
                items:
                  type: object
                  required: [group, kind, name, namespace, unmanaged]
                  properties:
                    group: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    namespace: {type: string}
                    unmanaged: {type: boolean}
              upstream: {type: string}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}

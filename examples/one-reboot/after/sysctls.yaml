apiVersion: tuned.openshift.io/v1
kind: Tuned
metadata:
  name: zone-a
  namespace: openshift-cluster-node-tuning-operator
spec:
  profile:
    - name: zone-a
      data: |
        [main]
        include=openshift-node

        [sysctl]
        vm.swappiness=10
  recommend:
    - profile: zone-a
      priority: 25
      match:
        - label: topology.kubernetes.io/zone
          value: a

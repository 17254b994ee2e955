apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata:
  name: ran
spec:
  cpu:
    reserved: 0-1
    isolated: 2-63
  nodeSelector:
    node-role.kubernetes.io/worker-rt: ""
---
apiVersion: tuned.openshift.io/v1
kind: Tuned
metadata:
  name: ran-patch
  namespace: openshift-cluster-node-tuning-operator
spec:
  profile:
    - name: ran-patch
      data: |
        [main]
        include=openshift-node-performance-ran

        [bootloader]
        cmdline_patch=audit=0
  recommend:
    - profile: ran-patch
      priority: 19
      machineConfigLabels:
        machineconfiguration.openshift.io/role: worker-rt

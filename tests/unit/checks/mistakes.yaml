# Mistakes that people make, each with its correction. test_known_mistakes.py runs them.
# "With a cluster" means 64Gi amd64 nodes: pool `even` has two of 16 CPUs, and pool `mixed` one of 16 and one of 48.
expect: A negative systemReserved value is an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      systemReserved:
        cpu: -100m
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      systemReserved:
        cpu: 100m
---
expect: reservedMemory that differs from the two reservations plus the eviction threshold gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      memoryManagerPolicy: Static
      systemReserved:
        memory: 2Gi
      kubeReserved:
        memory: 1Gi
      evictionHard:
        memory.available: 200Mi
      reservedMemory:
      - numaNode: 0
        limits:
          memory: 3Gi
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      memoryManagerPolicy: Static
      systemReserved:
        memory: 2Gi
      kubeReserved:
        memory: 1Gi
      evictionHard:
        memory.available: 200Mi
      reservedMemory:
      - numaNode: 0
        limits:
          memory: 3272Mi
---
expect: With a cluster, a PerformanceProfile that reserves CPUs beyond the nodes' count gets a finding.
wrong:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 32-35
      isolated: 0-15
    nodeSelector:
      node-role.kubernetes.io/even: ''
right:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 0-1
      isolated: 2-15
    nodeSelector:
      node-role.kubernetes.io/even: ''
---
expect: With a cluster, a PerformanceProfile for nodes with different CPU counts gets a finding.
wrong:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 0-1
      isolated: 2-15
    nodeSelector:
      node-role.kubernetes.io/mixed: ''
right:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 0-1
      isolated: 2-15
    nodeSelector:
      node-role.kubernetes.io/even: ''
---
expect: A file whose source is the empty string is an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: ''
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,
---
expect: A base64 source that still holds a placeholder is an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:;base64,<SITE_CONF>
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:;base64,aGVsbG8K
---
expect: A file under /usr, other than /usr/local, gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /usr/bin/site
          mode: 420
          contents:
            source: data:,hello%0A
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /usr/local/bin/site
          mode: 420
          contents:
            source: data:,hello%0A
---
expect: A file whose folder is another MachineConfig's file gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 50-base
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site
          mode: 420
          contents:
            source: data:,hello%0A
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site/extra
          mode: 420
          contents:
            source: data:,hello%0A
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 50-base
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site
          mode: 420
          contents:
            source: data:,hello%0A
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.d/extra
          mode: 420
          contents:
            source: data:,hello%0A
---
expect: Two KubeletConfigs for one pool get a finding, because they are not merged.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: pods
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      maxPods: 400
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: pids
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      podPidsLimit: 8192
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: pods
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      maxPods: 400
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: pids
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/master: ''
    kubeletConfig:
      podPidsLimit: 8192
---
expect: Two MachineConfigs of one role with different text for one path get a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 50-base
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,a
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,b
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 50-base
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,a
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: master
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,b
---
expect: A Tuned's sysctl that a MachineConfig's sysctl.d file sets otherwise gets a finding.
wrong:
- apiVersion: tuned.openshift.io/v1
  kind: Tuned
  metadata:
    name: disk
    namespace: openshift-cluster-node-tuning-operator
  spec:
    profile:
    - name: disk
      data: "[main]\nsummary=bar\ninclude=openshift-node\n[sysctl]\nvm.dirty_ratio=55\n"
    recommend:
    - priority: 20
      profile: disk
      match:
      - label: node-role.kubernetes.io/worker
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/sysctl.d/90-site.conf
          mode: 420
          contents:
            source: data:,vm.dirty_ratio%3D10%0A
right:
- apiVersion: tuned.openshift.io/v1
  kind: Tuned
  metadata:
    name: disk
    namespace: openshift-cluster-node-tuning-operator
  spec:
    profile:
    - name: disk
      data: "[main]\nsummary=bar\ninclude=openshift-node\n[sysctl]\nvm.dirty_ratio=55\n"
    recommend:
    - priority: 20
      profile: disk
      match:
      - label: node-role.kubernetes.io/worker
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/sysctl.d/90-site.conf
          mode: 420
          contents:
            source: data:,vm.swappiness%3D10%0A
---
expect: An Ignition version past 3.5, which the operator's source does not take, gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.6.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,hello%0A
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.5.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,hello%0A
---
expect: An extension that the operator does not offer gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
    extensions:
    - htop
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
    extensions:
    - sysstat
---
expect: One MachineConfig that lists a path twice is an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,hello%0A
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,b
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,hello%0A
        - path: /etc/other.conf
          mode: 420
          contents:
            source: data:,b
---
expect: With a cluster, a file with append is an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          append:
          - source: data:,more
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 420
          contents:
            source: data:,hello%0A
---
expect: With a cluster, kernel arguments under spec.config are an error.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.4.0
      kernelArguments:
        shouldExist:
        - nosmt
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.4.0
    kernelArguments:
    - nosmt
---
expect: featureGates in a KubeletConfig gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      featureGates:
        SomeGate: true
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      maxPods: 400
---
expect: A near miss of a kubelet setting gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      maxPod: 400
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: KubeletConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    kubeletConfig:
      maxPods: 400
---
expect: A negative pidsLimit gets a finding.
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: ContainerRuntimeConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    containerRuntimeConfig:
      pidsLimit: -5
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: ContainerRuntimeConfig
  metadata:
    name: site
  spec:
    machineConfigPoolSelector:
      matchLabels:
        pools.operator.machineconfiguration.openshift.io/worker: ''
    containerRuntimeConfig:
      pidsLimit: 4096
---
expect: A PerformanceProfile's page size 1Gi gets a finding.
wrong:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 0-1
      isolated: 2-15
    nodeSelector:
      node-role.kubernetes.io/even: ''
    hugepages:
      defaultHugepagesSize: 1Gi
      pages:
      - size: 1Gi
        count: 4
right:
- apiVersion: performance.openshift.io/v2
  kind: PerformanceProfile
  metadata:
    name: fast
  spec:
    cpu:
      reserved: 0-1
      isolated: 2-15
    nodeSelector:
      node-role.kubernetes.io/even: ''
    hugepages:
      defaultHugepagesSize: 1G
      pages:
      - size: 1G
        count: 4
---
expect: 'mode: 777 gets a finding, as 644 does.'
wrong:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 777
          contents:
            source: data:,hello%0A
right:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    name: 60-site
    labels:
      machineconfiguration.openshift.io/role: worker
  spec:
    config:
      ignition:
        version: 3.2.0
      storage:
        files:
        - path: /etc/site.conf
          mode: 511
          contents:
            source: data:,hello%0A

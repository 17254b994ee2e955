# Every key but `version` is optional. Without this file, all manifests go to the current context.
version: 1

# Keep the clusters you have and delete the rest. The names of API servers and the credentials stay in
# your kubeconfig: a repository can only pick a context.
clusters:
  - name: management              # a HyperShift management cluster
    context: management           # leave it out for the current context, or a pod's own cluster
    namespace: clusters           # for NodePools and ConfigMaps that name none
    paths: [clusters/management]
  - name: standalone              # an ordinary OpenShift cluster
    context: standalone
    labels: {tier: prod}          # waves select on these
    paths: [clusters/standalone]

# Plain Tuneds and PerformanceProfiles that NodePools name in `tuningConfig`.
tunings: tunings

# Delete an object that gitsync manages once it leaves Git. NodePools, MachineConfigPools, the KataConfig
# and the Node config are never deleted, only released.
prune: true

# Write the MachineConfigPools in Git, so that a new pool and its tuning are one pull request.
managePools: true

# Without this section, a pass applies everything at once.
rollout:
  oneReboot: true                 # pause a pool around writes that would reboot it more than once
  maxDisruptedNodes: 10           # nodes in pools that are rebooting or being replaced at once
  approvalAbove: 10               # a plan that disrupts more nodes waits for `gitsync approve`
  maxRemovals: 10                 # so does a plan that prunes more objects

  # When reboots and replacements may start. Changes that only re-tune a node go out at any time.
  # windows:
  #   - {days: [sat, sun], from: "22:00", to: "04:00", timezone: Europe/Prague}

  # A wave starts when the one before it is healthy. A selector sees a NodePool's labels over its
  # cluster's, and the first match wins.
  waves:
    - name: canary
      selector:
        matchLabels: {tier: canary}
      # soak: 10m                 # how long it must stay healthy before the next wave starts
    - name: rest

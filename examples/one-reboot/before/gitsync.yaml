version: 1
managePools: true
rollout:
  oneReboot: true

version: 1
rollout:
  oneReboot: true

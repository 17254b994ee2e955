# RBAC cannot name fields. This policy keeps the writer off a MachineConfigPool's rendered config, and lets it
# end only a pause of its own, which the annotation gitsync/paused marks.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gitsync-pool-fields
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [machineconfiguration.openshift.io]
        apiVersions: ["*"]
        resources: [machineconfigpools]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: the-writer
      expression: request.userInfo.username == 'system:serviceaccount:gitsync:gitsync'
  variables:
    - name: after
      expression: dyn(object)
    # A new pool is compared with an empty one.
    - name: before
      expression: "request.operation == 'CREATE' ? dyn({'metadata': {}, 'spec': {}}) : dyn(oldObject)"
    - name: notesAfter
      expression: variables.after.metadata.?annotations.orValue({})
    - name: notesBefore
      expression: variables.before.metadata.?annotations.orValue({})
    - name: pausedAfter
      expression: variables.after.spec.?paused.orValue(false)
    - name: pausedBefore
      expression: variables.before.spec.?paused.orValue(false)
    - name: pauseUntouched
      expression: >-
        variables.pausedAfter == variables.pausedBefore &&
        variables.notesAfter[?'gitsync/paused'] == variables.notesBefore[?'gitsync/paused']
  validations:
    - expression: variables.after.spec.?configuration.orValue({}) == variables.before.spec.?configuration.orValue({})
      message: gitsync may not change spec.configuration of a MachineConfigPool
      reason: Forbidden
    - expression: >-
        ['finalizers', 'ownerReferences'].all(key, variables.after.metadata[?key] == variables.before.metadata[?key])
      message: gitsync may not change the finalizers or owners of a MachineConfigPool
      reason: Forbidden
    # Both ways round, to catch one that was added and one that was removed.
    - expression: >-
        [[variables.notesAfter, variables.notesBefore], [variables.notesBefore, variables.notesAfter]].all(pair,
          pair[0].all(key, key == 'gitsync/paused' || (key in pair[1] && pair[0][key] == pair[1][key])))
      message: gitsync may change no annotation of a MachineConfigPool but gitsync/paused
      reason: Forbidden
    - expression: variables.pauseUntouched || variables.pausedAfter == ('gitsync/paused' in variables.notesAfter)
      message: gitsync sets and clears spec.paused only together with the annotation gitsync/paused
      reason: Forbidden
    - expression: variables.pauseUntouched || !variables.pausedBefore || 'gitsync/paused' in variables.notesBefore
      message: gitsync may not end or take over someone else's pause
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gitsync-pool-fields
spec:
  policyName: gitsync-pool-fields
  validationActions: [Deny]

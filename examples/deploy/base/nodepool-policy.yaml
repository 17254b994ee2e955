# RBAC cannot name fields, and the right to patch a NodePool is the right to scale it to zero. This policy
# confines the writer to the two tuning fields, and to a pause that ends by itself and that the annotation
# gitsync/paused owns up to. Where there are no NodePools it does nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gitsync-nodepool-fields
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [hypershift.openshift.io]
        apiVersions: ["*"]
        resources: [nodepools]
        operations: [UPDATE]
  matchConditions:
    - name: the-writer
      expression: request.userInfo.username == 'system:serviceaccount:gitsync:gitsync'
  variables:
    # As plain maps, so that fields of a newer HyperShift are covered too.
    - name: after
      expression: dyn(object)
    - name: before
      expression: dyn(oldObject)
    - name: notesAfter
      expression: variables.after.metadata.?annotations.orValue({})
    - name: notesBefore
      expression: variables.before.metadata.?annotations.orValue({})
    - name: untilAfter
      expression: variables.after.spec.?pausedUntil.orValue('')
    - name: untilBefore
      expression: variables.before.spec.?pausedUntil.orValue('')
    - name: pauseUntouched
      expression: >-
        variables.untilAfter == variables.untilBefore &&
        variables.notesAfter[?'gitsync/paused'] == variables.notesBefore[?'gitsync/paused']
  validations:
    # Both ways round, to catch a field that was added and one that was removed.
    - expression: >-
        [[variables.after.spec, variables.before.spec], [variables.before.spec, variables.after.spec]].all(pair,
          pair[0].all(key, key in ['tuningConfig', 'config', 'pausedUntil'] ||
            (key in pair[1] && pair[0][key] == pair[1][key])))
      message: gitsync may change only spec.tuningConfig, spec.config and spec.pausedUntil of a NodePool
      reason: Forbidden
    - expression: >-
        ['labels', 'finalizers', 'ownerReferences'].all(key,
          variables.after.metadata[?key] == variables.before.metadata[?key])
      message: gitsync may not change the metadata of a NodePool
      reason: Forbidden
    # Both ways round here too.
    - expression: >-
        [[variables.notesAfter, variables.notesBefore], [variables.notesBefore, variables.notesAfter]].all(pair,
          pair[0].all(key, key == 'gitsync/paused' || (key in pair[1] && pair[0][key] == pair[1][key])))
      message: gitsync may change no annotation of a NodePool but gitsync/paused
      reason: Forbidden
    - expression: >-
        variables.pauseUntouched || ('gitsync/paused' in variables.notesAfter
          ? variables.untilAfter.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}([.][0-9]+)?(Z|[+-][0-9:]{5})$')
          : variables.untilAfter == '')
      message: gitsync sets and removes a time in spec.pausedUntil only together with the annotation gitsync/paused
      reason: Forbidden
    # A policy has no clock, so it cannot tell whether someone else's time has passed: that may be replaced.
    - expression: >-
        variables.pauseUntouched || variables.untilBefore == '' || 'gitsync/paused' in variables.notesBefore ||
        (variables.untilBefore != 'true' && variables.untilAfter != '' && variables.untilAfter != variables.untilBefore)
      message: gitsync may not end or take over someone else's pause
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gitsync-nodepool-fields
spec:
  policyName: gitsync-nodepool-fields
  validationActions: [Deny]

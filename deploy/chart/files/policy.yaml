# Refuses Argo CD's automated syncs of the apps that an AppGraph holds. It stands behind the
# hold's sync window, which anyone who rewrites the AppProject drops. Syncs by hand pass.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: syncdag-hold
spec:
  # Otherwise every Application would be read-only while the API server cannot read AppGraphs:
  # for its first 30 s, and while their CRD is missing. The next two policies stand in then.
  failurePolicy: Ignore
  paramKind: {apiVersion: syncdag.io/v1alpha1, kind: AppGraph}
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        resources: [applications]
        operations: [UPDATE]
  matchConditions:
    # The syncs of RollingSync are automated too, but have a user name.
    - name: starts-an-auto-sync
      expression: |-
        object.?operation.?initiatedBy.?automated.orValue(false) &&
        !has(object.operation.initiatedBy.username) &&
        !oldObject.?operation.?initiatedBy.?automated.orValue(false)
    - name: hold-has-begun
      expression: has(params.spec.hold) && params.?status.?hold.hasValue()
  variables:
    - name: app
      expression: object.metadata.namespace + '/' + object.metadata.name
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: isNew
      expression: "!oldObject.?status.?history.hasValue() && !oldObject.?status.?operationState.hasValue()"
    # Argo CD's own default, and that of its Helm chart, stand in where the status names no label.
    - name: trackingLabel
      expression: |-
        variables.labels[?params.status.hold.?trackingLabel.orValue('argocd.argoproj.io/instance')]
        .orValue(variables.labels[?'app.kubernetes.io/instance'].orValue(''))
    - name: tracker
      expression: object.metadata.?annotations[?'argocd.argoproj.io/tracking-id'].orValue(variables.trackingLabel).split(':')[0]
    - name: parent
      expression: "variables.tracker.contains('_') ? variables.tracker.replace('_', '/') : params.metadata.namespace + '/' + variables.tracker"
    - name: sets
      expression: |-
        object.metadata.?ownerReferences.orValue([]).filter(owner, owner.kind == 'ApplicationSet')
        .map(owner, object.metadata.namespace + '/' + owner.name)
    - name: isPreview
      expression: variables.sets.exists(set, set in params.status.hold.?exemptSets.orValue([]))
    - name: inFamily
      expression: |-
        !has(params.spec.parents) && !has(params.spec.sets) ||
        params.status.hold.?parents.orValue([]).exists(parent, parent == variables.parent || parent == variables.app) ||
        variables.sets.exists(set, set in params.status.hold.?sets.orValue([]))
    - name: inPlace
      expression: |-
        object.metadata.namespace in params.spec.?namespaces.orValue([params.metadata.namespace]) &&
        (!has(params.spec.projects) || (object.spec.project == '' ? 'default' : object.spec.project) in params.spec.projects)
    - name: hasLabels
      expression: |-
        params.spec.?selector.?matchLabels.orValue({}).all(key,
          key in variables.labels && variables.labels[key] == params.spec.selector.matchLabels[key]) &&
        params.spec.?selector.?matchExpressions.orValue([]).all(term,
          term.operator == 'Exists' && term.key in variables.labels ||
          term.operator == 'DoesNotExist' && !(term.key in variables.labels) ||
          term.operator == 'In' && term.key in variables.labels && variables.labels[term.key] in term.?values.orValue([]) ||
          term.operator == 'NotIn' && !(term.key in variables.labels && variables.labels[term.key] in term.?values.orValue([])))
    # A new app that may be the AppGraph's is held until the controller has looked at it.
    - name: held
      expression: |-
        variables.app in params.status.hold.?apps.orValue([]) ||
        variables.isNew && !variables.isPreview && variables.inFamily && variables.inPlace && variables.hasLabels
  validations:
    - expression: "!variables.held || variables.app in params.status.hold.?exempt.orValue([])"
      messageExpression: "'AppGraph ' + params.metadata.namespace + '/' + params.metadata.name + ' holds this app, and syncs it in its turn'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
# A binding is cluster-wide and serves one namespace. For any but argocd it is called syncdag-hold-NAMESPACE.
metadata: {name: syncdag-hold}
spec:
  policyName: syncdag-hold
  validationActions: [Deny]
  # Only an AppGraph beside Argo CD may hold apps.
  paramRef:
    namespace: argocd
    selector: {}
    parameterNotFoundAction: Allow
---
# Refuses the syncs that the controller has ruled out by a mark, which is a condition on the Application.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: syncdag-marks
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        resources: [applications]
        operations: [UPDATE]
  matchConditions:
    - name: starts-an-operation
      expression: has(object.operation) && !has(oldObject.operation)
  variables:
    - name: conditions
      expression: object.?status.?conditions.orValue([])
    - name: automated
      expression: object.operation.?initiatedBy.?automated.orValue(false)
    - name: initiator
      expression: object.operation.?initiatedBy.?username.orValue('')
    - name: holds
      expression: variables.conditions.filter(condition, condition.type == 'SyncdagHold')
    - name: guards
      expression: variables.conditions.filter(condition, condition.type == 'SyncdagGuard')
    # The controller's word on why the app waits, with the command that goes on.
    - name: advice
      expression: variables.conditions.filter(condition, condition.type in ['SyncdagInfo', 'SyncdagWarning'])
    - name: sync
      expression: object.operation.?sync.orValue({})
    # Argo CD 2.14 really replaces resources in a dry run that has both Replace and Force.
    - name: isDryRun
      expression: |-
        variables.sync.?dryRun.orValue(false) &&
        !variables.sync.?syncStrategy.?apply.?force.orValue(false) && !variables.sync.?syncStrategy.?hook.?force.orValue(false)
    - name: deployed
      expression: "size(object.?status.?history.orValue([])) == 0 ? {} : object.status.history[size(object.status.history) - 1]"
    - name: sameRevisions
      expression: |-
        variables.sync.?revision.orValue('') == variables.deployed.?revision.orValue('') &&
        variables.sync.?revisions.orValue([]) == variables.deployed.?revisions.orValue([])
    - name: sameSources
      expression: |-
        size(object.spec.?sources.orValue([])) > 0 ?
        variables.sync.?sources.orValue(object.spec.sources) == variables.deployed.?sources.orValue([]) :
        variables.sync.?source.or(object.spec.?source).orValue({}) == variables.deployed.?source.orValue({})
    # This needs no word of the controller's, so it is also right just after a commit.
    - name: repeatsLastSync
      expression: |-
        has(variables.deployed.id) && variables.sameRevisions && variables.sameSources &&
        !variables.sync.?prune.orValue(false) && size(variables.sync.?manifests.orValue([])) == 0
    # syncdag's own, or `syncdag bypass`. Argo CD's API server passes on any info, but may not list AppGraphs.
    - name: comesFromSyncdag
      expression: |-
        variables.initiator in ['syncdag', request.userInfo.username] &&
        authorizer.group('syncdag.io').resource('appgraphs').namespace(request.namespace).check('list').allowed()
    - name: app
      expression: request.namespace + '/' + request.name
  validations:
    - expression: size(variables.holds) == 0 || !variables.automated || variables.initiator != ''
      messageExpression: "'' + variables.holds[0].message"
    - expression: |-
        size(variables.guards) == 0 || variables.automated || variables.isDryRun ||
        variables.repeatsLastSync && size(variables.advice) == 0 || variables.comesFromSyncdag
      reason: Forbidden
      message: An AppGraph refuses this sync by hand. `syncdag why` tells what the app waits for.
      messageExpression: |-
        (size(variables.advice) > 0 ? '' + variables.advice[0].message :
        variables.guards[0].message + '. `syncdag why ' + variables.app + '` tells what it waits for, if anything.') +
        ' In an emergency, run `syncdag bypass ' + variables.app + ' --reason REASON`.'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: syncdag-marks
spec:
  policyName: syncdag-marks
  validationActions: [Deny]
---
# A new app has neither a window nor a mark. So none is created while the API server cannot read AppGraphs,
# which is the only way in which this policy fails. ApplicationSets and parents try again.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: syncdag-new-apps
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: syncdag.io/v1alpha1, kind: AppGraph}
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        resources: [applications]
        operations: [CREATE]
  validations:
    - expression: "true"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: syncdag-new-apps
spec:
  policyName: syncdag-new-apps
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
# Lets people sign an Approval, or a request to an AppGraph, only with their own name and groups.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: syncdag-signatures
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [syncdag.io]
        apiVersions: ["*"]
        resources: [approvals]
        operations: [CREATE]
      - apiGroups: [syncdag.io]
        apiVersions: ["*"]
        resources: [appgraphs]
        operations: [CREATE, UPDATE]
  variables:
    - name: signed
      expression: object.metadata.?annotations[?'syncdag.io/signed'].orValue('')
    - name: signedBefore
      expression: "oldObject == null ? '' : oldObject.metadata.?annotations[?'syncdag.io/signed'].orValue('')"
  validations:
    - expression: |-
        request.resource.resource != 'approvals' ||
        object.spec.?by.orValue('') == request.userInfo.username &&
        object.spec.?groups.orValue([]).all(group, group in request.userInfo.groups)
      messageExpression: "'an Approval must have its author in spec.by, and only their own groups; you are ' + request.userInfo.username"
    - expression: |-
        variables.signed == '' || variables.signed == variables.signedBefore ||
        variables.signed.startsWith(request.userInfo.username + '\n')
      messageExpression: "'the annotation syncdag.io/signed must begin with the name of its author; you are ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: syncdag-signatures
spec:
  policyName: syncdag-signatures
  validationActions: [Deny]

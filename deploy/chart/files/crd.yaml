---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: appgraphs.syncdag.io
spec:
  group: syncdag.io
  names:
    kind: AppGraph
    listKind: AppGraphList
    plural: appgraphs
    shortNames:
    - ag
    singular: appgraph
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.released
      name: Released
      type: string
    - jsonPath: .status.lastRelease
      name: Release
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AppGraph keeps a set of Argo CD Applications released in dependency
          order.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              AppGraphSpec chooses apps, orders them and says how to release them.
              An app is chosen when it meets all of selector, projects and parents.
            properties:
              acceptOutOfSync:
                description: AcceptOutOfSync lets an app be done although it still
                  differs after a successful sync.
                type: boolean
              acceptSuspended:
                description: AcceptSuspended lets an app be done while its health
                  is Suspended.
                type: boolean
              after:
                description: After are gates that must pass, in turn, before the app's
                  dependents start. The limit is 20.
                items:
                  description: TemplateCall names a template of a WorkflowTemplate,
                    or of syncdag's library.
                  properties:
                    approvers:
                      description: Approvers limit who can answer an approve gate
                        of an AppGraph.
                      properties:
                        count:
                          description: Count is how many different ones must approve.
                            The default is 1.
                          minimum: 1
                          type: integer
                        groups:
                          items:
                            type: string
                          type: array
                        users:
                          items:
                            type: string
                          type: array
                      type: object
                    clusterWorkflowTemplate:
                      description: ClusterWorkflowTemplate holds the template.
                      type: string
                    parameters:
                      additionalProperties:
                        type: string
                      description: Parameters are passed as plain text. A gate also
                        gets "target", the app's namespace/name.
                      type: object
                    template:
                      description: 'Template is the template''s name. Alone, it names
                        one of the library: approve, soak, prometheus or resource.'
                      minLength: 1
                      type: string
                    workflowTemplate:
                      description: WorkflowTemplate holds the template, in the workflow's
                        namespace.
                      type: string
                  required:
                  - template
                  type: object
                  x-kubernetes-validations:
                  - message: set workflowTemplate or clusterWorkflowTemplate, not
                      both
                    rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                type: array
              barrier:
                description: Barrier marks an app that is never rolled back, such
                  as a migration. Nor is what it comes after. The default is false.
                type: boolean
              before:
                description: Before are gates that must pass, in turn, before the
                  app is synced. The limit is 20.
                items:
                  description: TemplateCall names a template of a WorkflowTemplate,
                    or of syncdag's library.
                  properties:
                    approvers:
                      description: Approvers limit who can answer an approve gate
                        of an AppGraph.
                      properties:
                        count:
                          description: Count is how many different ones must approve.
                            The default is 1.
                          minimum: 1
                          type: integer
                        groups:
                          items:
                            type: string
                          type: array
                        users:
                          items:
                            type: string
                          type: array
                      type: object
                    clusterWorkflowTemplate:
                      description: ClusterWorkflowTemplate holds the template.
                      type: string
                    parameters:
                      additionalProperties:
                        type: string
                      description: Parameters are passed as plain text. A gate also
                        gets "target", the app's namespace/name.
                      type: object
                    template:
                      description: 'Template is the template''s name. Alone, it names
                        one of the library: approve, soak, prometheus or resource.'
                      minLength: 1
                      type: string
                    workflowTemplate:
                      description: WorkflowTemplate holds the template, in the workflow's
                        namespace.
                      type: string
                  required:
                  - template
                  type: object
                  x-kubernetes-validations:
                  - message: set workflowTemplate or clusterWorkflowTemplate, not
                      both
                    rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                type: array
              clusterLabel:
                description: ClusterLabel is the label of an app that has the name
                  of its cluster. The status, commands and gates then use that name.
                type: string
              deferPrune:
                description: DeferPrune lets the controller prune after the apps that
                  come later have been released. The default is true.
                type: boolean
              dependencies:
                description: Dependencies adds or drops edges without editing the
                  apps.
                items:
                  description: Dependency acts as a depends-on annotation on each
                    of Apps.
                  properties:
                    apps:
                      description: Apps are the dependents.
                      minProperties: 1
                      properties:
                        applicationSet:
                          description: ApplicationSet matches the apps that this set
                            generates.
                          type: string
                        names:
                          description: Names are "name" or "namespace/name"; * and
                            ? are wildcards.
                          items:
                            type: string
                          type: array
                        selector:
                          description: Selector matches labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    dependsOn:
                      description: DependsOn are the apps that they wait for.
                      minProperties: 1
                      properties:
                        applicationSet:
                          description: ApplicationSet matches the apps that this set
                            generates.
                          type: string
                        names:
                          description: Names are "name" or "namespace/name"; * and
                            ? are wildcards.
                          items:
                            type: string
                          type: array
                        selector:
                          description: Selector matches labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    drop:
                      description: Drop removes these depends-on edges instead of
                        adding them.
                      type: boolean
                    sameCluster:
                      description: SameCluster pairs only apps that have the same
                        destination cluster.
                      type: boolean
                  required:
                  - apps
                  - dependsOn
                  type: object
                type: array
              exclude:
                description: Exclude leaves apps out. They are still waited for where
                  others depend on them.
                items:
                  description: AppSelector matches the apps that meet all the fields
                    that are set.
                  minProperties: 1
                  properties:
                    applicationSet:
                      description: ApplicationSet matches the apps that this set generates.
                      type: string
                    names:
                      description: Names are "name" or "namespace/name"; * and ? are
                        wildcards.
                      items:
                        type: string
                      type: array
                    selector:
                      description: Selector matches labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                type: array
              excludePullRequests:
                description: |-
                  ExcludePullRequests leaves out the apps of ApplicationSets that have a pullRequest generator, and all that those manage.
                  They have no place among their parent's waves either, so a broken preview holds nothing up.
                type: boolean
              grace:
                description: Grace is how long an app may stay Degraded or OutOfSync
                  after its sync. The default is 30s.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                type: string
              hardRefresh:
                description: HardRefresh makes Argo CD render the manifests anew when
                  a run is planned.
                type: boolean
              hold:
                description: Hold has the controller keep the apps from auto-sync,
                  from when the AppGraph is first not suspended.
                properties:
                  force:
                    description: Force also holds a project that has allow windows,
                      which people can then sync through by hand.
                    type: boolean
                  lapseAfter:
                    description: |-
                      LapseAfter gives apps back to auto-sync, in no order, once no controller has run for so long. The default is never.
                      Apps behind a gate or a rollback stay held.
                    pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                    type: string
                  lapsePastGates:
                    description: LapsePastGates gives those back too, so auto-sync
                      deploys what nobody has approved.
                    type: boolean
                type: object
              holdExcept:
                description: HoldExcept names apps (globs allowed) that a hold leaves
                  to auto-sync.
                items:
                  type: string
                type: array
              includeSetApps:
                description: |-
                  IncludeSetApps also releases the apps of the ApplicationSets that Parents manage,
                  and those of a RollingSync set that match none of its steps.
                type: boolean
              keepManual:
                description: KeepManual gives the trigger Manual to each app that
                  has no auto-sync, unless an override gives it another.
                type: boolean
              maxFailures:
                description: MaxFailures stops new syncs once this many apps have
                  failed. 0 is no limit.
                minimum: 0
                type: integer
              namespaces:
                description: |-
                  Namespaces are where the apps are. The default is the AppGraph's own;
                  others need the controller's --allow-cross-namespace.
                items:
                  type: string
                type: array
              newAppDelay:
                description: NewAppDelay is how long a new app waits for lower waves
                  to be created. The default is 5s.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                type: string
              onFailure:
                description: OnFailure says whether the controller undoes a release
                  that fails. The default is Stop, which leaves it in place.
                enum:
                - Stop
                - RollBackApp
                - RollBackRing
                type: string
              orderBy:
                default:
                - depends-on
                - sync-wave
                description: OrderBy lists the conventions that declare order.
                items:
                  description: Convention is a way of declaring order.
                  enum:
                  - depends-on
                  - sync-wave
                  - name-prefix
                  type: string
                type: array
              overrides:
                description: Overrides change the policy of some apps. Later entries
                  win.
                items:
                  description: Override is a policy for some apps.
                  properties:
                    acceptOutOfSync:
                      description: AcceptOutOfSync lets an app be done although it
                        still differs after a successful sync.
                      type: boolean
                    acceptSuspended:
                      description: AcceptSuspended lets an app be done while its health
                        is Suspended.
                      type: boolean
                    after:
                      description: After are gates that must pass, in turn, before
                        the app's dependents start. The limit is 20.
                      items:
                        description: TemplateCall names a template of a WorkflowTemplate,
                          or of syncdag's library.
                        properties:
                          approvers:
                            description: Approvers limit who can answer an approve
                              gate of an AppGraph.
                            properties:
                              count:
                                description: Count is how many different ones must
                                  approve. The default is 1.
                                minimum: 1
                                type: integer
                              groups:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          clusterWorkflowTemplate:
                            description: ClusterWorkflowTemplate holds the template.
                            type: string
                          parameters:
                            additionalProperties:
                              type: string
                            description: Parameters are passed as plain text. A gate
                              also gets "target", the app's namespace/name.
                            type: object
                          template:
                            description: 'Template is the template''s name. Alone,
                              it names one of the library: approve, soak, prometheus
                              or resource.'
                            minLength: 1
                            type: string
                          workflowTemplate:
                            description: WorkflowTemplate holds the template, in the
                              workflow's namespace.
                            type: string
                        required:
                        - template
                        type: object
                        x-kubernetes-validations:
                        - message: set workflowTemplate or clusterWorkflowTemplate,
                            not both
                          rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                      type: array
                    apps:
                      description: Apps are the apps that it applies to.
                      minProperties: 1
                      properties:
                        applicationSet:
                          description: ApplicationSet matches the apps that this set
                            generates.
                          type: string
                        names:
                          description: Names are "name" or "namespace/name"; * and
                            ? are wildcards.
                          items:
                            type: string
                          type: array
                        selector:
                          description: Selector matches labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    barrier:
                      description: Barrier marks an app that is never rolled back,
                        such as a migration. Nor is what it comes after. The default
                        is false.
                      type: boolean
                    before:
                      description: Before are gates that must pass, in turn, before
                        the app is synced. The limit is 20.
                      items:
                        description: TemplateCall names a template of a WorkflowTemplate,
                          or of syncdag's library.
                        properties:
                          approvers:
                            description: Approvers limit who can answer an approve
                              gate of an AppGraph.
                            properties:
                              count:
                                description: Count is how many different ones must
                                  approve. The default is 1.
                                minimum: 1
                                type: integer
                              groups:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          clusterWorkflowTemplate:
                            description: ClusterWorkflowTemplate holds the template.
                            type: string
                          parameters:
                            additionalProperties:
                              type: string
                            description: Parameters are passed as plain text. A gate
                              also gets "target", the app's namespace/name.
                            type: object
                          template:
                            description: 'Template is the template''s name. Alone,
                              it names one of the library: approve, soak, prometheus
                              or resource.'
                            minLength: 1
                            type: string
                          workflowTemplate:
                            description: WorkflowTemplate holds the template, in the
                              workflow's namespace.
                            type: string
                        required:
                        - template
                        type: object
                        x-kubernetes-validations:
                        - message: set workflowTemplate or clusterWorkflowTemplate,
                            not both
                          rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                      type: array
                    deferPrune:
                      description: DeferPrune lets the controller prune after the
                        apps that come later have been released. The default is true.
                      type: boolean
                    grace:
                      description: Grace is how long an app may stay Degraded or OutOfSync
                        after its sync. The default is 30s.
                      pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                      type: string
                    hardRefresh:
                      description: HardRefresh makes Argo CD render the manifests
                        anew when a run is planned.
                      type: boolean
                    onFailure:
                      description: OnFailure says whether the controller undoes a
                        release that fails. The default is Stop, which leaves it in
                        place.
                      enum:
                      - Stop
                      - RollBackApp
                      - RollBackRing
                      type: string
                    prune:
                      description: Prune deletes what is no longer in git. The default
                        is the app's own automated.prune.
                      type: boolean
                    refuseManualSync:
                      description: RefuseManualSync has the API server refuse a person's
                        sync that could skip the order or a gate. The default is false.
                      type: boolean
                    resync:
                      description: |-
                        Resync says whether an app with no difference is synced after a depends-on dependency was.
                        The default is Always. An app that has a hook which may hold data is never resynced.
                      enum:
                      - Always
                      - Never
                      type: string
                    retryAfter:
                      description: |-
                        RetryAfter has the controller try a failed app again after this pause, which doubles up to 16 times its length.
                        The default is never.
                      pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                      type: string
                    settle:
                      description: Settle is how long an app must stay Ready before
                        it counts as done. The default is 0s.
                      pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                      type: string
                    timeout:
                      description: Timeout is the deadline of one step. The default
                        is 10m.
                      pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                      type: string
                    trigger:
                      description: Trigger replaces spec.trigger.
                      enum:
                      - Changes
                      - AnyRevision
                      - Manual
                      type: string
                  required:
                  - apps
                  type: object
                type: array
              parallelism:
                description: Parallelism limits the apps that are being synced at
                  once, whatever their release. 0 is no limit.
                format: int64
                minimum: 0
                type: integer
              parents:
                description: Parents chooses these apps and all that they manage,
                  at any depth, but for those of ApplicationSets.
                items:
                  type: string
                type: array
              projects:
                description: Projects chooses apps by AppProject.
                items:
                  type: string
                type: array
              prune:
                description: Prune deletes what is no longer in git. The default is
                  the app's own automated.prune.
                type: boolean
              pruneAnyway:
                description: PruneAnyway names apps that their parents may prune although
                  others still depend on them.
                items:
                  type: string
                type: array
              refuseManualSync:
                description: RefuseManualSync has the API server refuse a person's
                  sync that could skip the order or a gate. The default is false.
                type: boolean
              resync:
                description: |-
                  Resync says whether an app with no difference is synced after a depends-on dependency was.
                  The default is Always. An app that has a hook which may hold data is never resynced.
                enum:
                - Always
                - Never
                type: string
              retryAfter:
                description: |-
                  RetryAfter has the controller try a failed app again after this pause, which doubles up to 16 times its length.
                  The default is never.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                type: string
              rings:
                description: Rings release groups of clusters one after another. With
                  them, waves always count for each cluster.
                items:
                  description: Ring is a group of clusters that get a release together.
                    Each runs its own graph, and waits for no other.
                  properties:
                    after:
                      description: After are gates that must pass, in turn, before
                        the next ring gets it. The limit is 20.
                      items:
                        description: TemplateCall names a template of a WorkflowTemplate,
                          or of syncdag's library.
                        properties:
                          approvers:
                            description: Approvers limit who can answer an approve
                              gate of an AppGraph.
                            properties:
                              count:
                                description: Count is how many different ones must
                                  approve. The default is 1.
                                minimum: 1
                                type: integer
                              groups:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          clusterWorkflowTemplate:
                            description: ClusterWorkflowTemplate holds the template.
                            type: string
                          parameters:
                            additionalProperties:
                              type: string
                            description: Parameters are passed as plain text. A gate
                              also gets "target", the app's namespace/name.
                            type: object
                          template:
                            description: 'Template is the template''s name. Alone,
                              it names one of the library: approve, soak, prometheus
                              or resource.'
                            minLength: 1
                            type: string
                          workflowTemplate:
                            description: WorkflowTemplate holds the template, in the
                              workflow's namespace.
                            type: string
                        required:
                        - template
                        type: object
                        x-kubernetes-validations:
                        - message: set workflowTemplate or clusterWorkflowTemplate,
                            not both
                          rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                      type: array
                    apps:
                      description: Apps are its own. An app belongs to the first ring
                        that matches it.
                      minProperties: 1
                      properties:
                        applicationSet:
                          description: ApplicationSet matches the apps that this set
                            generates.
                          type: string
                        names:
                          description: Names are "name" or "namespace/name"; * and
                            ? are wildcards.
                          items:
                            type: string
                          type: array
                        selector:
                          description: Selector matches labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    before:
                      description: Before are gates that must pass, in turn, before
                        any of its clusters gets a release. The limit is 20.
                      items:
                        description: TemplateCall names a template of a WorkflowTemplate,
                          or of syncdag's library.
                        properties:
                          approvers:
                            description: Approvers limit who can answer an approve
                              gate of an AppGraph.
                            properties:
                              count:
                                description: Count is how many different ones must
                                  approve. The default is 1.
                                minimum: 1
                                type: integer
                              groups:
                                items:
                                  type: string
                                type: array
                              users:
                                items:
                                  type: string
                                type: array
                            type: object
                          clusterWorkflowTemplate:
                            description: ClusterWorkflowTemplate holds the template.
                            type: string
                          parameters:
                            additionalProperties:
                              type: string
                            description: Parameters are passed as plain text. A gate
                              also gets "target", the app's namespace/name.
                            type: object
                          template:
                            description: 'Template is the template''s name. Alone,
                              it names one of the library: approve, soak, prometheus
                              or resource.'
                            minLength: 1
                            type: string
                          workflowTemplate:
                            description: WorkflowTemplate holds the template, in the
                              workflow's namespace.
                            type: string
                        required:
                        - template
                        type: object
                        x-kubernetes-validations:
                        - message: set workflowTemplate or clusterWorkflowTemplate,
                            not both
                          rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                      type: array
                    maxFailures:
                      description: MaxFailures is how many clusters may be passed
                        over, as they have failed or cannot be reached. The default
                        is 0.
                      minimum: 0
                      type: integer
                    maxUpdate:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'MaxUpdate is how many of its clusters are updated
                        at a time: a number, or a share such as 25%. The default is
                        all.'
                      x-kubernetes-int-or-string: true
                    name:
                      description: Name is how commands and the status call it.
                      pattern: ^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$
                      type: string
                    onFailure:
                      description: OnFailure replaces spec.onFailure for the ring
                        and its apps.
                      enum:
                      - Stop
                      - RollBackApp
                      - RollBackRing
                      type: string
                  required:
                  - apps
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              runHistory:
                default: 10
                description: RunHistory is how many finished Workflows are kept.
                minimum: 1
                type: integer
              selector:
                description: Selector chooses apps by label.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              sets:
                description: Sets chooses the apps of these ApplicationSets and all
                  that they manage, beside those of Parents.
                items:
                  type: string
                type: array
              settle:
                description: Settle is how long an app must stay Ready before it counts
                  as done. The default is 0s.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                type: string
              skip:
                description: 'Skip passes over apps and clusters: no other app waits
                  for them. They stay held, and are released whenever they can be.'
                items:
                  description: Skip names one app, or one cluster of a ring.
                  properties:
                    app:
                      description: App is "name" or "namespace/name".
                      type: string
                    cluster:
                      description: Cluster is the name or the URL that its apps have
                        as their destination, or their value of clusterLabel.
                      type: string
                    reason:
                      description: Reason is shown in the status.
                      minLength: 1
                      type: string
                  required:
                  - reason
                  type: object
                  x-kubernetes-validations:
                  - message: set app or cluster
                    rule: has(self.app) != has(self.cluster)
                type: array
              startSuspended:
                description: |-
                  StartSuspended has the controller set Suspend once, when it first sees the AppGraph.
                  Unlike Suspend it can stay in git, as self-heal does not undo `syncdag resume` then.
                type: boolean
              steps:
                description: Steps says what carries out the steps of a generated
                  workflow. In a cluster that is always the controller.
                enum:
                - pod
                - controller
                type: string
              suspend:
                description: Suspend stops releases. Status still tells what would
                  sync.
                type: boolean
              suspendedApps:
                description: SuspendedApps are not synced. What comes after them waits
                  while they have a change pending.
                items:
                  type: string
                type: array
              timeout:
                description: Timeout is the deadline of one step. The default is 10m.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$
                type: string
              trigger:
                default: Changes
                description: Trigger says what starts a release.
                enum:
                - Changes
                - AnyRevision
                - Manual
                type: string
              wavesPerCluster:
                description: WavesPerCluster makes an app wait only for lower waves
                  on its own destination cluster.
                type: boolean
              workflow:
                description: Workflow says where and how runs execute.
                properties:
                  affinity:
                    description: Affinity is given to every pod.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  byReference:
                    description: ByReference puts each run's spec into a WorkflowTemplate,
                      for an engine that has templateReferencing.
                    type: boolean
                  image:
                    description: Image replaces the image that the installed library
                      names.
                    type: string
                  imagePullSecrets:
                    description: ImagePullSecrets are given to every pod.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  inline:
                    description: Inline copies the library's templates into each run,
                      for a namespaced engine, which cannot read the library.
                    type: boolean
                  instanceID:
                    description: InstanceID is that of the engine which is to run
                      the Workflows, if it has one.
                    type: string
                  namespace:
                    description: Namespace holds the Workflows and their plans.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector is given to every pod.
                    type: object
                  onExit:
                    description: OnExit runs when a release ends, however it ends.
                    properties:
                      approvers:
                        description: Approvers limit who can answer an approve gate
                          of an AppGraph.
                        properties:
                          count:
                            description: Count is how many different ones must approve.
                              The default is 1.
                            minimum: 1
                            type: integer
                          groups:
                            items:
                              type: string
                            type: array
                          users:
                            items:
                              type: string
                            type: array
                        type: object
                      clusterWorkflowTemplate:
                        description: ClusterWorkflowTemplate holds the template.
                        type: string
                      parameters:
                        additionalProperties:
                          type: string
                        description: Parameters are passed as plain text. A gate also
                          gets "target", the app's namespace/name.
                        type: object
                      template:
                        description: 'Template is the template''s name. Alone, it
                          names one of the library: approve, soak, prometheus or resource.'
                        minLength: 1
                        type: string
                      workflowTemplate:
                        description: WorkflowTemplate holds the template, in the workflow's
                          namespace.
                        type: string
                    required:
                    - template
                    type: object
                    x-kubernetes-validations:
                    - message: set workflowTemplate or clusterWorkflowTemplate, not
                        both
                      rule: '!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))'
                  platformUser:
                    description: PlatformUser leaves the user ID of inline templates
                      to the platform, as OpenShift requires.
                    type: boolean
                  serviceAccount:
                    description: ServiceAccount runs the pods of gates and steps.
                      The default is syncdag-step.
                    type: string
                  tolerations:
                    description: Tolerations are given to every pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists and Equal. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'choose apps with selector, projects or parents, or with sets;
                selector: {} chooses all'
              rule: has(self.selector) || has(self.projects) || has(self.parents)
                || has(self.sets)
          status:
            default:
              observedGeneration: -1
            description: AppGraphStatus is the controller's record of what it has
              released.
            properties:
              answer:
                description: Answer replies to the newest Request.
                properties:
                  id:
                    description: ID is the request's.
                    type: string
                  left:
                    description: Left are the apps that are not in it.
                    items:
                      type: string
                    type: array
                  refused:
                    description: Refused says why.
                    type: string
                  rollback:
                    description: Rollback is the plan of one.
                    properties:
                      apps:
                        description: Apps counts those that return, and Steps tells
                          of the first 200, in their order.
                        type: integer
                      deletes:
                        items:
                          type: string
                        type: array
                      hooks:
                        description: Hooks names those that will run, and Deletes
                          all that may be pruned, each after its app.
                        items:
                          type: string
                        type: array
                      kept:
                        description: Kept says why others stay as they are.
                        items:
                          type: string
                        type: array
                      steps:
                        items:
                          type: string
                        type: array
                      to:
                        description: To is the release that the apps return to.
                        format: int64
                        type: integer
                      undoes:
                        description: Undoes are the releases that have deployed what
                          they lose.
                        items:
                          format: int64
                          type: integer
                        type: array
                    required:
                    - apps
                    - to
                    type: object
                  run:
                    description: Run is the run that was started, if any.
                    format: int64
                    type: integer
                  stopped:
                    description: Stopped are the runs that were ended.
                    items:
                      format: int64
                      type: integer
                    type: array
                required:
                - id
                type: object
              apps:
                description: Apps are sorted by name. Each ring has an entry too,
                  as ring:NAME.
                items:
                  description: AppStatus is the record of one app.
                  properties:
                    addOn:
                      type: string
                    against:
                      description: |-
                        Against is the value of status.syncs when its last full sync began.
                        A depends-on dependency with a higher Sync means that a resync is owed.
                      format: int64
                      type: integer
                    approval:
                      description: Approval is what has reached its approve gate since
                        it was last released.
                      properties:
                        askedFor:
                          description: AskedFor are the revisions at its gate now,
                            one for each source, and Release is their release.
                          items:
                            type: string
                          type: array
                        deletes:
                          description: Deletes is set where the question is whether
                            these apps may be deleted.
                          items:
                            type: string
                          type: array
                        firstRelease:
                          description: FirstRelease is the oldest that has been at
                            the gate since the app was last released, also if it is
                            no longer on offer.
                          format: int64
                          type: integer
                        hotfix:
                          description: Hotfix is set where that release was asked
                            for past the app's dependencies.
                          properties:
                            by:
                              description: By says whether the name is proven or claimed.
                              type: string
                            ignoresWindow:
                              description: IgnoresWindow means that it also passes
                                a sync window which has manualSync.
                              type: boolean
                            reason:
                              type: string
                          type: object
                        lastPassed:
                          description: LastPassed is the newest release that the app
                            has passed, so an approval ships those after it. It is
                            unset after a failure.
                          format: int64
                          type: integer
                        loses:
                          description: Loses names the gates that the app will no
                            longer have once it has passed them now.
                          items:
                            type: string
                          type: array
                        offers:
                          description: Offers are what may be approved, the oldest
                            first.
                          items:
                            description: Offer is a release that has reached an app's
                              approve gate, so all before the app has passed it.
                            properties:
                              approved:
                                description: Approved says who has approved it, until
                                  its sync begins.
                                type: string
                              prunes:
                                description: Prunes means that the app was seen to
                                  have resources at Revisions, so pruning cannot empty
                                  it.
                                type: boolean
                              release:
                                description: Release is its number.
                                format: int64
                                type: integer
                              revisions:
                                description: Revisions has one for each source.
                                items:
                                  type: string
                                type: array
                              spec:
                                description: Spec is a hash of the app's spec in it.
                                type: string
                            required:
                            - revisions
                            - spec
                            type: object
                          type: array
                        question:
                          description: Question is what an Approval must name.
                          type: string
                        refusal:
                          description: Refusal says why the last Approval did not
                            count.
                          type: string
                        rejection:
                          description: Rejection tells of the last release that was
                            turned down.
                          type: string
                        release:
                          format: int64
                          type: integer
                        signatures:
                          description: Signatures are the Approvals that wait for
                            those of more people.
                          items:
                            description: Signature is an Approval that counts, but
                              is not enough.
                            properties:
                              approval:
                                description: Approval is its name.
                                type: string
                              by:
                                type: string
                              inArgoCD:
                                description: InArgoCD means that By is a user of Argo
                                  CD, and not of Kubernetes.
                                type: boolean
                              question:
                                description: Question is the one that it counts for.
                                  A verdict on another release carries it over to
                                  the next.
                                type: string
                              release:
                                format: int64
                                type: integer
                            required:
                            - approval
                            - by
                            - release
                            type: object
                          type: array
                        sources:
                          additionalProperties:
                            type: string
                          description: Sources is only read, from a status that has
                            no ledger.
                          type: object
                      type: object
                    attemptedAt:
                      description: AttemptedAt is when the last of those ended.
                      format: date-time
                      type: string
                    attempts:
                      description: Attempts counts failed steps and self-heals in
                        a row; each doubles the pause before the next.
                      type: integer
                    cluster:
                      type: string
                    clusterName:
                      description: ClusterName is what spec.clusterLabel calls Cluster.
                      type: string
                    failure:
                      description: Failure is the last failed attempt, until the app
                        is released.
                      properties:
                        final:
                          description: 'Final means that a gate failed or a person
                            stopped the run: being Ready does not clear it.'
                          type: boolean
                        message:
                          description: Message is the step's last line.
                          type: string
                        node:
                          type: string
                        rejected:
                          description: Rejected means that a person turned the release
                            down at a gate.
                          type: boolean
                        release:
                          description: Release is the newest that the failure stands
                            for.
                          format: int64
                          type: integer
                        revision:
                          description: Revision has the revisions that were attempted,
                            shortened.
                          type: string
                        stopped:
                          description: Stopped means that a person stopped the run.
                          type: boolean
                        target:
                          description: Target is a hash of the revisions and spec
                            that were attempted.
                          type: string
                        tried:
                          description: Tried means that a sync reached the target,
                            so another would not help.
                          type: boolean
                        workflow:
                          description: Workflow, as namespace/name, and Node say where
                            a user's gate has failed.
                          type: string
                      required:
                      - target
                      type: object
                    gate:
                      description: Gate is the gate that it is at.
                      type: string
                    gated:
                      description: Gated means that a gate, a rollback or a suspension,
                        its own or of an app before it, can keep a commit out of it.
                      type: boolean
                    inFlight:
                      description: InFlight is set until that operation is seen to
                        end.
                      type: boolean
                    lastSynced:
                      description: LastSynced has the revisions of its last sync,
                        shortened, where those are not Revisions.
                      type: string
                    lastVerdict:
                      description: LastVerdict names the last Approval that has counted
                        for it.
                      type: string
                    lastingDifference:
                      description: LastingDifference is a hash of the resources that
                        still differed when it was last released.
                      type: string
                    message:
                      description: Message says why.
                      type: string
                    name:
                      description: Name is namespace/name.
                      type: string
                    offTarget:
                      description: OutOfBand is set from someone else's sync until
                        a refresh has told which release it went to, if any.
                      type: boolean
                    operation:
                      description: Operation identifies the newest operation seen
                        on the app.
                      type: string
                    passedOver:
                      description: 'PassedOver means that no other app waits for it:
                        it is skipped, or its cluster is within its ring''s budget.'
                      type: boolean
                    pendingSince:
                      description: PendingSince is when a change that it has yet to
                        release was first seen.
                      format: date-time
                      type: string
                    pruneOwed:
                      description: PruneOwed is set from a sync that deferred its
                        prune until that is done.
                      type: boolean
                    pruning:
                      description: Pruning says what its deferred prune waits for.
                      type: string
                    reason:
                      description: Reason names what holds it up, where that is no
                        failure and no gate.
                      type: string
                    release:
                      description: Release is the last that it has passed. It is 0
                        before the first, and after a rollback.
                      format: int64
                      type: integer
                    revisions:
                      description: Revisions are what it was last released at, one
                        for each source.
                      items:
                        type: string
                      type: array
                    ring:
                      description: Ring, Cluster and AddOn say where an app of a ring
                        stands in the fleet. AddOn is the same for its like on other
                        clusters.
                      type: string
                    rollback:
                      description: Rollback says how far its return to an earlier
                        release has come.
                      type: string
                    rolledBack:
                      description: RolledBack suspends the app until it is resumed.
                      type: boolean
                    run:
                      description: Run is the unfinished run that holds it.
                      format: int64
                      type: integer
                    spec:
                      description: Spec is a hash of the spec that it was last released
                        with.
                      type: string
                    state:
                      description: State is Released, Due, Running, Waiting, Failed,
                        Suspended or Invalid.
                      type: string
                    sync:
                      description: Sync is the value of status.syncs at the app's
                        last successful full sync.
                      format: int64
                      type: integer
                    unreachable:
                      description: Unreachable means that Argo CD cannot reach its
                        cluster, which is in a ring.
                      type: boolean
                    unverified:
                      description: Unverified is set from when anything new is applied
                        until the app has been seen Ready and its gates have passed.
                      type: boolean
                    waitsFor:
                      description: WaitsFor is the app that holds this one up.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              barring:
                description: Barring names the apps that have left with something
                  open, and the rings that have lost their last cluster, while others
                  wait for them.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions are Ready, Reconciling, Stalled and Ordered,
                  and at times EngineDown and WorkflowSuspended.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              hashesNulls:
                description: HashesNulls means that the apps' spec hashes cover the
                  nulls in their Helm values.
                type: boolean
              hold:
                description: Hold is what spec.hold covers, once it has begun.
                properties:
                  appliedFrom:
                    description: AppliedFrom are the revisions at which this AppGraph's
                      own manifest was last dealt with, while it released nothing.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  apps:
                    description: Apps are held. One leaves only when a person takes
                      it out, or its Application is gone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  exempt:
                    description: 'Exempt are left alone by the policy: new apps that
                      proved not to be the AppGraph''s, and those whose hold may lapse.'
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  exemptSets:
                    description: ExemptSets are the ApplicationSets of pull requests,
                      whose new apps the policy leaves alone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  parents:
                    description: Parents are the apps whose children are held from
                      the moment that they are created.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  sets:
                    description: Sets are the ApplicationSets whose apps are held
                      from the moment that they are created.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  trackingLabel:
                    description: TrackingLabel is application.instanceLabelKey of
                      argocd-cm. Where Argo CD tracks by label, that names a new child's
                      parent.
                    type: string
                type: object
              lastRelease:
                description: LastRelease is the number of the newest release.
                format: int64
                type: integer
              lastRun:
                description: LastRun is the number of the newest run, whose Workflow
                  is <name>-<number>.
                format: int64
                type: integer
              ledger:
                description: Ledger holds the releases under way and how far each
                  app has come with them, as gzipped JSON. It is the controller's
                  own.
                format: byte
                type: string
              managedBy:
                description: ManagedBy is an app of the graph that manages the AppGraph
                  itself, and so must not wait for its health.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              pages:
                description: Pages name the StatusPages that hold Apps and Ledger,
                  where those are too large to be here.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              released:
                description: Released counts the released apps, as "7/9".
                type: string
              syncs:
                description: Syncs counts the full syncs seen so far. It orders AppStatus.Sync
                  and AppStatus.Against.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have 52 characters at most, because Workflows are
            named after it
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: approvals.syncdag.io
spec:
  group: syncdag.io
  names:
    kind: Approval
    listKind: ApprovalList
    plural: approvals
    singular: approval
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.app
      name: App
      type: string
    - jsonPath: .spec.release
      name: Release
      type: integer
    - jsonPath: .spec.by
      name: By
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Approval is a person's verdict on one release at one approve
          gate. The controller deletes it once the AppGraph's status has it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ApprovalSpec names the gate and the release.
            properties:
              app:
                description: App is namespace/name.
                type: string
              argoCDUser:
                description: ArgoCDUser is who answered in Argo CD's UI. It counts
                  only where By is the controller, which Argo CD has told that name.
                type: string
              by:
                description: By and Groups are who is answering. The admission policy
                  syncdag-signatures refuses any but the author's own.
                type: string
              graph:
                description: Graph is an AppGraph in the same namespace.
                type: string
              groups:
                items:
                  type: string
                type: array
              question:
                description: Question is that of the app's status. It changes with
                  each verdict, so none counts twice.
                type: string
              reason:
                description: Reason is shown with the verdict.
                type: string
              reject:
                description: Reject fails the gate instead.
                type: boolean
              release:
                description: Release is the number of one that has reached the app's
                  gate, and Revisions are the app's in it.
                format: int64
                type: integer
              revisions:
                items:
                  type: string
                type: array
            required:
            - app
            - graph
            - question
            - release
            - revisions
            type: object
            x-kubernetes-validations:
            - message: an approval cannot be changed
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: earlierspecs.syncdag.io
spec:
  group: syncdag.io
  names:
    kind: EarlierSpec
    listKind: EarlierSpecList
    plural: earlierspecs
    singular: earlierspec
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          EarlierSpec holds the sources that an Application had in a release which it may still take.
          They may have inline Helm values, so this lives beside the Application, and only the controller needs to read it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          app:
            description: App is namespace/name.
            type: string
          hash:
            description: Hash is that of its spec at the time.
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          sources:
            description: Sources are JSON, with no password in a URL.
            type: string
        required:
        - app
        - hash
        - sources
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: releases.syncdag.io
spec:
  group: syncdag.io
  names:
    kind: Release
    listKind: ReleaseList
    plural: releases
    singular: release
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.graph
      name: Graph
      type: string
    - jsonPath: .spec.number
      name: Number
      type: integer
    - jsonPath: .spec.commits[0].revision
      name: Revision
      type: string
    - jsonPath: .status.outcome
      name: Outcome
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Release is the lasting record of one of an AppGraph's numbered
          releases.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ReleaseSpec says what is released.
            properties:
              commits:
                description: Commits are those that its first run deploys, up to 50.
                items:
                  description: Commit is the revision that a release has of one source.
                  properties:
                    revision:
                      type: string
                    source:
                      description: Source is a repository with the branch, tag or
                        chart version that apps follow.
                      type: string
                  required:
                  - revision
                  - source
                  type: object
                type: array
              graph:
                description: Graph is an AppGraph in the same namespace.
                type: string
              number:
                description: Number counts its releases.
                format: int64
                type: integer
            required:
            - graph
            - number
            type: object
            x-kubernetes-validations:
            - message: a release never changes
              rule: self == oldSelf
          status:
            description: ReleaseStatus says how a release has gone.
            properties:
              outcome:
                description: Outcome is that of its newest run.
                type: string
              runs:
                description: Runs are those that have ended, the oldest first.
                items:
                  description: Run is one that has ended. Its Workflow had the same
                    number.
                  properties:
                    apps:
                      items:
                        description: AppRun is one app's part in a Run.
                        properties:
                          after:
                            description: After is how many seconds after the run's
                              start its first gate or its step began, and Seconds
                              how long they took.
                            format: int64
                            type: integer
                          approved:
                            description: Approved says who has approved it.
                            type: string
                          message:
                            type: string
                          name:
                            type: string
                          outcome:
                            description: Outcome is how a run, or an app's part in
                              one, ended.
                            type: string
                          revisions:
                            items:
                              type: string
                            type: array
                          seconds:
                            format: int64
                            type: integer
                          waited:
                            description: Waited is the share of Seconds that it spent
                              waiting for a person.
                            format: int64
                            type: integer
                        required:
                        - after
                        - name
                        - outcome
                        - seconds
                        type: object
                      nullable: true
                      type: array
                    appsLeftOut:
                      description: AppsLeftOut counts those that did not fit. They
                        are taken from the ones that have least to tell.
                      type: integer
                    askedBy:
                      description: AskedBy says whether the name is proven or claimed.
                      type: string
                    cause:
                      type: string
                    criticalPath:
                      description: CriticalPath is the chain of apps that took longest.
                      items:
                        type: string
                      type: array
                    ignoredDependencies:
                      type: boolean
                    ignoredWindow:
                      type: boolean
                    outcome:
                      description: Outcome is how a run, or an app's part in one,
                        ended.
                      type: string
                    reason:
                      type: string
                    release:
                      format: int64
                      type: integer
                    run:
                      format: int64
                      type: integer
                    seconds:
                      format: int64
                      type: integer
                    started:
                      format: date-time
                      type: string
                  required:
                  - cause
                  - outcome
                  - run
                  - seconds
                  - started
                  type: object
                type: array
              signed:
                description: Signed are the proven names that syncdag 0.3 has entered
                  for the release.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.18.0
  name: statuspages.syncdag.io
spec:
  group: syncdag.io
  names:
    kind: StatusPage
    listKind: StatusPageList
    plural: statuspages
    singular: statuspage
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StatusPage holds a part of the records of an AppGraph that has
          too many apps for one object. It never changes.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          data:
            description: Data is the controller's own.
            format: byte
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
        required:
        - data
        type: object
    served: true
    storage: true

package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AppGraph keeps a set of Argo CD Applications released in dependency order.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ag
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Released",type=string,JSONPath=`.status.released`
// +kubebuilder:printcolumn:name="Release",type=integer,JSONPath=`.status.lastRelease`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 52",message="the name may have 52 characters at most, because Workflows are named after it"
type AppGraph struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="has(self.selector) || has(self.projects) || has(self.parents) || has(self.sets)",message="choose apps with selector, projects or parents, or with sets; selector: {} chooses all"
	Spec AppGraphSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	Status AppGraphStatus `json:"status,omitempty"`
}

// AppGraphList is a list of AppGraphs.
//
// +kubebuilder:object:root=true
type AppGraphList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AppGraph `json:"items"`
}

// AppGraphSpec chooses apps, orders them and says how to release them.
// An app is chosen when it meets all of selector, projects and parents.
type AppGraphSpec struct {
	// Selector chooses apps by label.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Projects chooses apps by AppProject.
	Projects []string `json:"projects,omitempty"`
	// Parents chooses these apps and all that they manage, at any depth, but for those of ApplicationSets.
	Parents []string `json:"parents,omitempty"`
	// Sets chooses the apps of these ApplicationSets and all that they manage, beside those of Parents.
	Sets []string `json:"sets,omitempty"`
	// IncludeSetApps also releases the apps of the ApplicationSets that Parents manage,
	// and those of a RollingSync set that match none of its steps.
	IncludeSetApps bool `json:"includeSetApps,omitempty"`
	// Namespaces are where the apps are. The default is the AppGraph's own;
	// others need the controller's --allow-cross-namespace.
	Namespaces []string `json:"namespaces,omitempty"`
	// Exclude leaves apps out. They are still waited for where others depend on them.
	Exclude []AppSelector `json:"exclude,omitempty"`
	// ExcludePullRequests leaves out the apps of ApplicationSets that have a pullRequest generator, and all that those manage.
	// They have no place among their parent's waves either, so a broken preview holds nothing up.
	ExcludePullRequests bool `json:"excludePullRequests,omitempty"`

	// OrderBy lists the conventions that declare order.
	// +kubebuilder:default={depends-on,sync-wave}
	OrderBy []Convention `json:"orderBy,omitempty"`
	// WavesPerCluster makes an app wait only for lower waves on its own destination cluster.
	WavesPerCluster bool `json:"wavesPerCluster,omitempty"`
	// Dependencies adds or drops edges without editing the apps.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// Rings release groups of clusters one after another. With them, waves always count for each cluster.
	// +listType=map
	// +listMapKey=name
	Rings []Ring `json:"rings,omitempty"`
	// ClusterLabel is the label of an app that has the name of its cluster. The status, commands and gates then use that name.
	ClusterLabel string `json:"clusterLabel,omitempty"`

	// Trigger says what starts a release.
	// +kubebuilder:default=Changes
	Trigger Trigger `json:"trigger,omitempty"`
	// KeepManual gives the trigger Manual to each app that has no auto-sync, unless an override gives it another.
	KeepManual bool `json:"keepManual,omitempty"`
	// NewAppDelay is how long a new app waits for lower waves to be created. The default is 5s.
	NewAppDelay *Duration `json:"newAppDelay,omitempty"`

	Policy `json:",inline"`
	// Overrides change the policy of some apps. Later entries win.
	Overrides []Override `json:"overrides,omitempty"`

	// Parallelism limits the apps that are being synced at once, whatever their release. 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	Parallelism int64 `json:"parallelism,omitempty"`
	// MaxFailures stops new syncs once this many apps have failed. 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	MaxFailures int `json:"maxFailures,omitempty"`

	// Suspend stops releases. Status still tells what would sync.
	Suspend bool `json:"suspend,omitempty"`
	// StartSuspended has the controller set Suspend once, when it first sees the AppGraph.
	// Unlike Suspend it can stay in git, as self-heal does not undo `syncdag resume` then.
	StartSuspended bool `json:"startSuspended,omitempty"`
	// SuspendedApps are not synced. What comes after them waits while they have a change pending.
	SuspendedApps []string `json:"suspendedApps,omitempty"`
	// Skip passes over apps and clusters: no other app waits for them. They stay held, and are released whenever they can be.
	Skip []Skip `json:"skip,omitempty"`
	// PruneAnyway names apps that their parents may prune although others still depend on them.
	PruneAnyway []string `json:"pruneAnyway,omitempty"`
	// Hold has the controller keep the apps from auto-sync, from when the AppGraph is first not suspended.
	Hold *Hold `json:"hold,omitempty"`
	// HoldExcept names apps (globs allowed) that a hold leaves to auto-sync.
	HoldExcept []string `json:"holdExcept,omitempty"`

	// RunHistory is how many finished Workflows are kept.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	RunHistory int `json:"runHistory,omitempty"`
	// Steps says what carries out the steps of a generated workflow. In a cluster that is always the controller.
	Steps Steps `json:"steps,omitempty"`
	// Workflow says where and how runs execute.
	Workflow WorkflowOptions `json:"workflow,omitempty"`
}

// Skip names one app, or one cluster of a ring.
// +kubebuilder:validation:XValidation:rule="has(self.app) != has(self.cluster)",message="set app or cluster"
type Skip struct {
	// App is "name" or "namespace/name".
	App string `json:"app,omitempty"`
	// Cluster is the name or the URL that its apps have as their destination, or their value of clusterLabel.
	Cluster string `json:"cluster,omitempty"`
	// Reason is shown in the status.
	// +kubebuilder:validation:MinLength=1
	Reason string `json:"reason"`
}

// Convention is a way of declaring order.
// +kubebuilder:validation:Enum=depends-on;sync-wave;name-prefix
type Convention string

// The conventions. SyncWave takes in binary-tree waves and RollingSync steps.
const (
	DependsOn  Convention = "depends-on"
	SyncWave   Convention = "sync-wave"
	NamePrefix Convention = "name-prefix"
)

// Trigger says what makes an app due.
// +kubebuilder:validation:Enum=Changes;AnyRevision;Manual
type Trigger string

// The triggers: a revision that changes the app, any new revision, or only `syncdag run`.
const (
	TriggerChanges     Trigger = "Changes"
	TriggerAnyRevision Trigger = "AnyRevision"
	TriggerManual      Trigger = "Manual"
)

// Steps says what carries out a step.
// +kubebuilder:validation:Enum=pod;controller
type Steps string

// What can carry out a step.
const (
	// StepsPod has the engine start a pod for each step.
	StepsPod Steps = "pod"
	// StepsController runs the executor in the controller.
	StepsController Steps = "controller"
	// StepsRunner runs the executor in one pod of the Workflow.
	StepsRunner Steps = "runner"
	// StepsLocal runs the executor in `syncdag run`.
	StepsLocal Steps = "local"
)

// AppSelector matches the apps that meet all the fields that are set.
// +kubebuilder:validation:MinProperties=1
type AppSelector struct {
	// Names are "name" or "namespace/name"; * and ? are wildcards.
	Names []string `json:"names,omitempty"`
	// Selector matches labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// ApplicationSet matches the apps that this set generates.
	ApplicationSet string `json:"applicationSet,omitempty"`
}

// Dependency acts as a depends-on annotation on each of Apps.
type Dependency struct {
	// Apps are the dependents.
	Apps AppSelector `json:"apps"`
	// DependsOn are the apps that they wait for.
	DependsOn AppSelector `json:"dependsOn"`
	// SameCluster pairs only apps that have the same destination cluster.
	SameCluster bool `json:"sameCluster,omitempty"`
	// Drop removes these depends-on edges instead of adding them.
	Drop bool `json:"drop,omitempty"`
}

// WorkflowOptions place a run.
type WorkflowOptions struct {
	// Namespace holds the Workflows and their plans.
	Namespace string `json:"namespace,omitempty"`
	// ServiceAccount runs the pods of gates and steps. The default is syncdag-step.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Image replaces the image that the installed library names.
	Image string `json:"image,omitempty"`
	// InstanceID is that of the engine which is to run the Workflows, if it has one.
	InstanceID string `json:"instanceID,omitempty"`
	// Inline copies the library's templates into each run, for a namespaced engine, which cannot read the library.
	Inline bool `json:"inline,omitempty"`
	// PlatformUser leaves the user ID of inline templates to the platform, as OpenShift requires.
	PlatformUser bool `json:"platformUser,omitempty"`
	// ByReference puts each run's spec into a WorkflowTemplate, for an engine that has templateReferencing.
	ByReference bool `json:"byReference,omitempty"`
	// ImagePullSecrets are given to every pod.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// NodeSelector is given to every pod.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are given to every pod.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Affinity is given to every pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// OnExit runs when a release ends, however it ends.
	OnExit *TemplateCall `json:"onExit,omitempty"`
}

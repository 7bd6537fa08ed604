package argoapi

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Application is an Argo CD Application.
// +kubebuilder:object:root=true
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec       `json:"spec"`
	Operation         *Operation `json:"operation,omitempty"`
	Status            Status     `json:"status,omitzero"`

	// decoded is set by DecodeProbe.
	decoded decodedOperation
}

// ApplicationList is a list of Applications.
// +kubebuilder:object:root=true
type ApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Application `json:"items"`
}

// Spec is what an Application should be.
// +kubebuilder:object:generate=true
type Spec struct {
	Project           string      `json:"project"`
	Source            *Source     `json:"source,omitempty"`
	Sources           []Source    `json:"sources,omitempty"`
	SourceHydrator    *Hydrator   `json:"sourceHydrator,omitempty"`
	Destination       Destination `json:"destination"`
	SyncPolicy        *SyncPolicy `json:"syncPolicy,omitempty"`
	IgnoreDifferences Opaque      `json:"ignoreDifferences,omitzero"`
}

// Destination is where an app's resources go.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

const (
	// LocalCluster names the cluster that Argo CD runs in.
	LocalCluster       = "in-cluster"
	localClusterServer = "https://kubernetes.default.svc"
)

// Cluster names the destination cluster. Only for Argo CD's own cluster are
// name and server known to be the same; the others' are in Secrets.
func (d Destination) Cluster() string {
	server := strings.TrimSuffix(d.Server, "/")
	if server == localClusterServer {
		return LocalCluster
	}
	return cmp.Or(server, d.Name)
}

// SyncPolicy says how an app is synced.
// +kubebuilder:object:generate=true
type SyncPolicy struct {
	Automated                *Automated `json:"automated,omitempty"`
	SyncOptions              []string   `json:"syncOptions,omitempty"`
	Retry                    *Retry     `json:"retry,omitempty"`
	ManagedNamespaceMetadata Opaque     `json:"managedNamespaceMetadata,omitzero"`
}

// Automated is an app's auto-sync policy.
// +kubebuilder:object:generate=true
type Automated struct {
	Enabled    *bool `json:"enabled,omitempty"`
	Prune      bool  `json:"prune,omitempty"`
	SelfHeal   bool  `json:"selfHeal,omitempty"`
	AllowEmpty bool  `json:"allowEmpty,omitempty"`
}

// Retry repeats a failed sync. It leaves out Argo CD 3's "refresh", which drops pinned revisions.
type Retry struct {
	Limit   int64  `json:"limit,omitempty"`
	Backoff Opaque `json:"backoff,omitzero"`
}

// ID joins a namespace and a name into an app's identity.
func ID(namespace, name string) string { return namespace + "/" + name }

// Qualify puts a bare name into the namespace.
func Qualify(name, namespace string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return ID(namespace, name)
}

// SplitID undoes ID.
func SplitID(id string) (namespace, name string) {
	namespace, name, _ = strings.Cut(id, "/")
	return namespace, name
}

// ID returns namespace/name.
func (a *Application) ID() string { return ID(a.Namespace, a.Name) }

// Project returns the name of the app's AppProject.
func (a *Application) Project() string { return cmp.Or(a.Spec.Project, "default") }

// ProjectID returns namespace/name of the app's AppProject, which lives beside Argo CD.
func (a *Application) ProjectID() string {
	return ID(cmp.Or(a.Status.ControllerNamespace, a.Namespace), a.Project())
}

// Sources returns the app's sources, whichever field declares them.
func (a *Application) Sources() []Source {
	switch {
	case a.Spec.SourceHydrator != nil:
		return []Source{a.Spec.SourceHydrator.source()}
	case len(a.Spec.Sources) > 0:
		return a.Spec.Sources
	case a.Spec.Source != nil:
		return []Source{*a.Spec.Source}
	}
	return nil
}

// MultiSource reports whether the app is synced from spec.sources.
func (a *Application) MultiSource() bool {
	return a.Spec.SourceHydrator == nil && len(a.Spec.Sources) > 0
}

func (a *Application) syncPolicy() SyncPolicy {
	if a.Spec.SyncPolicy == nil {
		return SyncPolicy{}
	}
	return *a.Spec.SyncPolicy
}

// Automated returns the auto-sync policy, enabled or not; it is zero where there is none.
func (a *Application) Automated() Automated {
	if automated := a.syncPolicy().Automated; automated != nil {
		return *automated
	}
	return Automated{}
}

// HasAutomated reports an auto-sync policy, enabled or not.
func (a *Application) HasAutomated() bool { return a.syncPolicy().Automated != nil }

// AnnotationGeneratePaths lists the paths in which a commit makes Argo CD render an app anew.
const AnnotationGeneratePaths = "argocd.argoproj.io/manifest-generate-paths"

// WatchesPaths reports an app for which auto-sync takes no notice of a commit outside some paths.
func (a *Application) WatchesPaths() bool {
	return a.Annotations[AnnotationGeneratePaths] != ""
}

// DeletesResources reports an app that takes its resources with it when it is deleted.
func (a *Application) DeletesResources() bool {
	return slices.ContainsFunc(a.Finalizers, func(name string) bool { return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io") })
}

// AutoSyncs reports whether the spec asks Argo CD to sync the app by itself.
func (a *Application) AutoSyncs() bool {
	automated := a.syncPolicy().Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// AnnotationSyncOptions holds a resource's own options, such as Prune=false.
const AnnotationSyncOptions = "argocd.argoproj.io/sync-options"

// HasSyncOption reports whether the sync policy has an option such as "Replace=true".
func (a *Application) HasSyncOption(option string) bool {
	return slices.Contains(a.syncPolicy().SyncOptions, option)
}

// SpecHash changes whenever the spec changes in a way that can change what is deployed.
func (a *Application) SpecHash() string {
	to := a.Spec.Destination
	parts := []string{to.Cluster(), to.Namespace, a.Spec.IgnoreDifferences.digest, a.syncPolicy().ManagedNamespaceMetadata.digest}
	for _, source := range a.Sources() {
		parts = append(parts, source.identity())
	}
	// Nulls stand apart, so that a hash which was stored without them can be recognised.
	if nulls := helmNulls(a.Sources()); nulls != nil {
		return Hash(parts...) + "+" + Hash(nulls...)
	}
	return Hash(parts...)
}

// Set returns namespace/name of the ApplicationSet that generated the app, or "".
func (a *Application) Set() string {
	for _, owner := range a.OwnerReferences {
		if owner.Kind == "ApplicationSet" {
			return ID(a.Namespace, owner.Name)
		}
	}
	return ""
}

// RefreshPending reports whether Argo CD has yet to finish a refresh that was asked for.
func (a *Application) RefreshPending() bool {
	_, pending := a.Annotations[v1alpha1.AnnotationRefresh]
	return pending
}

// SkipsReconcile reports whether Argo CD has been told to ignore the app.
func (a *Application) SkipsReconcile() bool {
	return a.Annotations[v1alpha1.AnnotationSkipReconcile] == "true"
}

// AwaitedRefresh is a clause about an app whose refresh is pending.
func (a *Application) AwaitedRefresh() string {
	if a.SkipsReconcile() {
		return "is never refreshed, because of its annotation " + v1alpha1.AnnotationSkipReconcile
	}
	return "waits for Argo CD to refresh it"
}

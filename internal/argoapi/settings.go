package argoapi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// SettingsName is Argo CD's ConfigMap.
const SettingsName = "argocd-cm"

// Settings are what that ConfigMap holds.
type Settings struct {
	Data map[string]string
	// Forbidden means that the reader may not see them, which is not the same as there being none.
	Forbidden bool
}

// ReadSettings reads the settings of the Argo CD in a namespace.
func ReadSettings(ctx context.Context, reader client.Reader, namespace string) (Settings, error) {
	stored := &corev1.ConfigMap{}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SettingsName}, stored)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return Settings{}, fmt.Errorf("reading %s: %w", SettingsName, err)
	}
	return Settings{stored.Data, apierrors.IsForbidden(err)}, nil
}

// TrackingLabel is the label by which Argo CD can track resources, or "" for its default.
func (s Settings) TrackingLabel() string { return s.Data["application.instanceLabelKey"] }

// ChecksApplicationHealth reports whether Applications have a health check.
func (s Settings) ChecksApplicationHealth() bool {
	return s.Data["resource.customizations.health.argoproj.io_Application"] != "" ||
		strings.Contains(s.Data["resource.customizations"], "argoproj.io/Application:")
}

// HealthWaitsForOwnAppGraph reports a health check for AppGraphs that does not exempt one which its own app manages.
func (s Settings) HealthWaitsForOwnAppGraph() bool {
	script := s.Data["resource.customizations.health.syncdag.io_AppGraph"]
	return script != "" && !strings.Contains(script, "managedBy")
}

type globalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

func (s Settings) globalProjects() (globals []globalProject, err error) {
	if err := yaml.Unmarshal([]byte(s.Data["globalProjects"]), &globals); err != nil {
		return nil, fmt.Errorf("globalProjects in %s is invalid, so Argo CD ignores it: %w", SettingsName, err)
	}
	return globals, nil
}

// Invalid says why Argo CD ignores the global projects, if it does.
func (s Settings) Invalid() error {
	_, err := s.globalProjects()
	return err
}

// Inherit gives a project its global projects. find returns nil for one that does not exist.
// Like Argo CD, it ignores invalid settings, and stops at the first entry that it cannot use.
func (s Settings) Inherit(project *AppProject, find func(name string) (*AppProject, error)) error {
	if s.Forbidden {
		project.Unchecked = "the sync windows of global projects were not checked, as reading " + SettingsName + " is forbidden"
	}
	globals, _ := s.globalProjects()
	for _, entry := range globals {
		selector, invalid := metav1.LabelSelectorAsSelector(&entry.LabelSelector)
		if entry.ProjectName == project.Name || invalid == nil && !selector.Matches(labels.Set(project.Labels)) {
			continue
		}
		global, err := find(entry.ProjectName)
		if err != nil || invalid != nil || global == nil {
			return err
		}
		project.Global = append(project.Global, AppProject{ObjectMeta: global.ObjectMeta, Spec: global.Spec})
	}
	return nil
}

// InheritAll is Inherit for all the projects of one Argo CD.
func (s Settings) InheritAll(projects []*AppProject) {
	for _, project := range projects {
		_ = s.Inherit(project, func(name string) (*AppProject, error) { // a list has no errors
			if i := slices.IndexFunc(projects, func(other *AppProject) bool { return other.Name == name }); i >= 0 {
				return projects[i], nil
			}
			return nil, nil
		})
	}
}

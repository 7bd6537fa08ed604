package argocd

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/gobwas/glob"
	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AppProject groups apps and limits when they may sync.
// +kubebuilder:object:root=true
type AppProject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ProjectSpec `json:"spec"`
}

// AppProjectList is a list of AppProjects.
// +kubebuilder:object:root=true
type AppProjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AppProject `json:"items"`
}

// ProjectSpec is the part of a project that syncdag reads.
// +kubebuilder:object:generate=true
type ProjectSpec struct {
	SyncWindows       []Window          `json:"syncWindows,omitempty"`
	OrphanedResources *OrphanMonitoring `json:"orphanedResources,omitempty"`
}

// OrphanMonitoring is on whenever a project has it, whatever it holds.
type OrphanMonitoring struct{}

// Window allows or denies syncs for a time.
// +kubebuilder:object:generate=true
type Window struct {
	Kind         string   `json:"kind"`
	Schedule     string   `json:"schedule"`
	Duration     string   `json:"duration"`
	TimeZone     string   `json:"timeZone,omitempty"`
	Description  string   `json:"description,omitempty"`
	ManualSync   bool     `json:"manualSync,omitempty"`
	AndOperator  bool     `json:"andOperator,omitempty"`
	Applications []string `json:"applications,omitempty"`
	Namespaces   []string `json:"namespaces,omitempty"`
	Clusters     []string `json:"clusters,omitempty"`
}

// ID returns namespace/name.
func (p *AppProject) ID() string { return ID(p.Namespace, p.Name) }

// holdMarker starts an entry of Applications that no app's name can match. It
// tells a hold from a user's own freeze, as windows have no name in Argo CD 2.
const holdMarker = "syncdag-hold:"

// HoldWindow stops auto-sync of the named apps, for ever, but lets syncdag's
// syncs through. owner is namespace/name of the AppGraph.
func HoldWindow(owner string, apps []string) Window {
	return Window{
		Kind: "deny", Schedule: "* * * * *", Duration: "24h", ManualSync: true,
		Applications: append([]string{holdMarker + owner}, apps...),
	}
}

// HoldOwner returns the owner given to HoldWindow, or "" for any other window.
func (w Window) HoldOwner() string {
	for _, name := range w.Applications {
		if owner, marked := strings.CutPrefix(name, holdMarker); marked && w.Kind == "deny" && w.ManualSync {
			return owner
		}
	}
	return ""
}

// Matches reports whether the window applies to the app.
func (w Window) Matches(app *Application) bool {
	to := app.Spec.Destination
	if to.Cluster() == localClusterName {
		to.Name, to.Server = localClusterName, localClusterServer
	}
	clusters := slices.DeleteFunc([]string{to.Name, to.Server}, func(s string) bool { return s == "" })
	var results []bool
	check := func(patterns []string, values ...string) {
		if len(patterns) > 0 {
			results = append(results, slices.ContainsFunc(values, func(value string) bool { return MatchesAny(patterns, value) }))
		}
	}
	check(w.Applications, app.Name)
	check(w.Clusters, clusters...)
	check(w.Namespaces, to.Namespace)
	return slices.Contains(results, true) && (!w.AndOperator || !slices.Contains(results, false))
}

// MatchesAny reports whether one of the globs matches the value, by Argo CD's rules.
func MatchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.ContainsAny(pattern, `*?[{\`) {
			return pattern == value
		}
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(value)
	})
}

func (w Window) active(now time.Time) (bool, error) {
	schedule, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(w.Schedule)
	if err != nil {
		return false, err
	}
	duration, err := time.ParseDuration(w.Duration)
	if err != nil {
		return false, err
	}
	// Like Argo CD: an unknown zone is UTC, and today's offset holds for the whole window.
	wallClock := now.UTC()
	if zone, err := time.LoadLocation(w.TimeZone); err == nil {
		_, offset := now.In(zone).Zone()
		wallClock = wallClock.Add(time.Duration(offset) * time.Second)
	}
	return schedule.Next(wallClock.Add(-duration)).Before(wallClock), nil
}

// Holds reports whether a hold keeps auto-sync off the app. The project may be nil.
func (p *AppProject) Holds(app *Application) bool {
	return p != nil && slices.ContainsFunc(p.Spec.SyncWindows, func(w Window) bool {
		return w.HoldOwner() != "" && w.Matches(app)
	})
}

// RunsAhead reports whether Argo CD syncs the app by itself, whatever the order.
func RunsAhead(app *Application, project *AppProject) bool {
	return app.AutoSyncs() && !project.Holds(app)
}

// Closed says which of the user's own windows forbids a sync now, or returns "".
// It judges as for an automated sync: under a hold, Argo CD would let ours through a freeze.
func (p *AppProject) Closed(app *Application, now time.Time) string {
	closedAllow, open := "", false
	for _, w := range p.Spec.SyncWindows {
		if w.HoldOwner() != "" || !w.Matches(app) {
			continue
		}
		name := fmt.Sprintf("the %s window %q (%s) of project %s", w.Kind, w.Schedule, w.Duration, p.Name)
		switch active, err := w.active(now); {
		case err != nil:
			return fmt.Sprintf("%s is invalid: %v", name, err)
		case w.Kind == "deny" && active:
			return name + " is in force"
		case w.Kind == "allow" && active:
			open = true
		case w.Kind == "allow":
			closedAllow = name + " is closed"
		}
	}
	if open {
		return ""
	}
	return closedAllow
}

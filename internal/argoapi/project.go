package argoapi

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AppProject groups apps and limits when they may sync.
// +kubebuilder:object:root=true
type AppProject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ProjectSpec `json:"spec"`
	// Global are the global projects whose windows apply to this one's apps too; see Settings.Inherit.
	Global []AppProject `json:"-"`
	// Unchecked says why Global is not known, if so.
	Unchecked string `json:"-"`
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
	SourceNamespaces  []string          `json:"sourceNamespaces,omitempty"`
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
	SyncOverrun  bool     `json:"syncOverrun,omitempty"`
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
		Kind: "deny", Schedule: "* * * * *", Duration: HoldDuration(owner, 24*time.Hour), ManualSync: true,
		Applications: append([]string{holdMarker + owner}, apps...),
	}
}

// HoldDuration adds a fraction of a second that is the owner's own. Up to 3.1, Argo CD refuses
// every edit of a project in which two windows have the same kind, schedule and duration.
func HoldDuration(owner string, whole time.Duration) string {
	const microseconds = 1_000_000
	own := 1 + crc32.ChecksumIEEE([]byte(owner))%(microseconds-1)
	return (whole + time.Duration(own)*time.Microsecond).String()
}

// maintainedMarker is another such entry, on a hold that the controller writes and lifts.
const maintainedMarker = "syncdag:maintained"

// MaintainedHoldWindow is HoldWindow for an AppGraph's spec.hold.
func MaintainedHoldWindow(owner string, apps []string) Window {
	return HoldWindow(owner, append([]string{maintainedMarker}, apps...))
}

// Maintained reports a window from MaintainedHoldWindow.
func (w Window) Maintained() bool { return slices.Contains(w.Applications, maintainedMarker) }

// ActiveAt reports whether a valid window is in force at a time.
func (w Window) ActiveAt(moment time.Time) bool {
	active, err := w.active(moment)
	return active && err == nil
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

// spellings returns the destinations that the app's Argo CD may hold a window's clusters against.
// Argo CD 3 takes the spec's as it is written. Argo CD 2 first adds the cluster's name or URL.
func (a *Application) spellings() []Destination {
	written := a.Spec.Destination
	knownToBeArgoCD3 := a.Status.ResourceHealthSource == "appTree"
	if knownToBeArgoCD3 || written.Cluster() != LocalCluster {
		return []Destination{written}
	}
	return []Destination{written, {Name: LocalCluster, Server: localClusterServer, Namespace: written.Namespace}}
}

// Matches reports whether the window applies to the app.
func (w Window) Matches(app *Application) bool {
	return slices.ContainsFunc(app.spellings(), func(to Destination) bool { return w.matches(app.Name, to) })
}

func (w Window) matches(app string, to Destination) bool {
	clusters := slices.DeleteFunc([]string{to.Name, to.Server}, func(s string) bool { return s == "" })
	var results []bool
	check := func(patterns []string, values ...string) {
		if len(patterns) > 0 {
			results = append(results, slices.ContainsFunc(values, func(value string) bool { return MatchesAny(patterns, value) }))
		}
	}
	check(w.Applications, app)
	check(w.Clusters, clusters...)
	check(w.Namespaces, to.Namespace)
	return slices.Contains(results, true) && (!w.AndOperator || !slices.Contains(results, false))
}

// MatchesAny reports whether one of the globs matches the value, by Argo CD's rules.
func MatchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := Match(pattern, value) // as in Argo CD, a bad pattern matches nothing
		return matches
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

// Windows yields the project's windows and those of its global projects, each after the project that has it. The project may be nil.
func (p *AppProject) Windows(yield func(owner *AppProject, window Window) bool) {
	if p == nil {
		return
	}
	owners := []*AppProject{p}
	for i := range p.Global {
		owners = append(owners, &p.Global[i])
	}
	for _, owner := range owners {
		for _, window := range owner.Spec.SyncWindows {
			if !yield(owner, window) {
				return
			}
		}
	}
}

// Holds reports whether a hold keeps auto-sync off the app. The project may be nil.
func (p *AppProject) Holds(app *Application) bool {
	for _, w := range p.Windows {
		if w.HoldOwner() != "" && w.Matches(app) {
			return true
		}
	}
	return false
}

// RunsAhead reports whether Argo CD syncs the app by itself, whatever the order.
func RunsAhead(app *Application, project *AppProject) bool {
	return app.AutoSyncs() && !project.Holds(app)
}

// Closed says which of the user's own windows forbids a sync now, or returns "".
// It judges as for an automated sync: under a hold, Argo CD would let ours through a freeze.
func (p *AppProject) Closed(app *Application, now time.Time) string { return p.closed(app, false, now) }

// ClosedToPeople is Closed for a sync by hand, which passes the windows that have manualSync.
func (p *AppProject) ClosedToPeople(app *Application, now time.Time) string {
	return p.closed(app, true, now)
}

func (p *AppProject) closed(app *Application, isByHand bool, now time.Time) string {
	for _, to := range app.spellings() {
		if closed := p.closedFor(app.Name, to, isByHand, now); closed != "" {
			return closed
		}
	}
	return ""
}

func (p *AppProject) closedFor(app string, to Destination, isByHand bool, now time.Time) string {
	closedAllow, open := "", false
	for owner, w := range p.Windows {
		if w.HoldOwner() != "" || !w.matches(app, to) {
			continue
		}
		name := fmt.Sprintf("the %s window %q (%s) of project %s", w.Kind, w.Schedule, w.Duration, owner.Name)
		switch active, err := w.active(now); {
		case err != nil:
			return fmt.Sprintf("%s is invalid: %v", name, err)
		case w.Kind == "allow" && active:
			open = true
		case isByHand && w.ManualSync:
		case w.Kind == "deny" && active:
			return name + " is in force"
		case w.Kind == "allow":
			closedAllow = name + " is closed"
		}
	}
	if open {
		return ""
	}
	return closedAllow
}

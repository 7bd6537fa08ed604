// Package lint finds what will go wrong with an order that is valid, and edges that no one declared.
package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// Names of the findings that only lint reports.
const (
	HookOnApplication = "hook-on-application"
	HookChanges       = "hook-changes-skipped"
	ContradictsWaves  = "depends-on-contradicts-waves"
	Misspelt          = "misspelt-annotation"
	NotAnApplication  = "annotation-not-on-application"
	OrphanScan        = "orphan-scan"
	MissingEdge       = "missing-edge"
	CreatedLater      = "needs-what-comes-later"
	SetDeletes        = "set-deletes-past-gates"
	MovingBase        = "moving-base"
)

// Check returns every finding, sorted by place: what reading and ordering found, and lint's own.
func Check(read manifest.Result, rules ordering.Rules) ordering.Faults {
	order, faults := read.Order(rules)
	return check(read, order, faults)
}

// check adds lint's own findings about the selected apps to those of reading and ordering.
func check(read manifest.Result, order *ordering.Order, findings ordering.Faults) ordering.Faults {
	for i, finding := range findings {
		if finding.Name == ordering.FaultMatchesNothing {
			findings[i].Warning = len(read.LikelyGaps) > 0 // the app may be in one
		}
	}
	findings = append(findings, read.MissingPaths...)
	for _, ahead := range ordering.RunningAhead(read.Input, order).Merged(func(f ordering.Fault) string { return f.Remedy }) {
		ahead.Warning = ahead.Name != ordering.FaultRunsAhead
		findings = append(findings, ahead)
	}
	var own ordering.Faults
	for _, id := range order.Selected() {
		for _, rule := range []func(ordering.Input, *ordering.Node) ordering.Faults{hooks, misspellings, orphanScan} {
			for _, finding := range rule(read.Input, order.Nodes[id]) {
				finding.Apps = []string{id}
				own = append(own, finding)
			}
		}
	}
	findings = append(findings, own.Merged(func(f ordering.Fault) string { return f.Remedy })...)
	for _, stray := range read.Strays {
		findings = append(findings, ordering.Fault{Name: NotAnApplication, Place: stray.Place,
			Cause:  fmt.Sprintf("%s is on %s; syncdag orders apps, not the resources inside one", stray.Annotation, stray.On),
			Remedy: "Put it on an Application, or order resources with sync-wave."})
	}
	findings = slices.Concat(findings, contradictions(order), undeclared(order), skippedHooks(read, order), pastGates(read, order))
	// The apps of one template have one fault between them.
	findings = findings.Merged(func(f ordering.Fault) string {
		if f.File == "" || len(f.Apps) != 1 {
			return f.String()
		}
		return f.Place.String() + strings.ReplaceAll(f.Cause, f.Apps[0], "")
	})
	findings.Sort()
	return findings
}

func hooks(_ ordering.Input, node *ordering.Node) (findings ordering.Faults) {
	for _, annotation := range []string{v1alpha1.AnnotationHook, v1alpha1.AnnotationHelmHook} {
		if value := strings.TrimSpace(node.App.Annotations[annotation]); value != "" && value != "Skip" {
			findings = append(findings, ordering.Fault{Name: HookOnApplication, Place: node.App.PlaceOf(annotation),
				Cause:  fmt.Sprintf("%s is a hook (%s: %s), so by default its parent deletes and recreates it on each sync", node.ID, annotation, value),
				Remedy: "Remove the annotation, and order the app with depends-on or sync-wave."})
		}
	}
	return findings
}

// skippedHooks is one warning for all apps with hooks: Argo CD does not compare hooks, so a change to one makes no difference.
func skippedHooks(read manifest.Result, order *ordering.Order) ordering.Faults {
	apps := slices.DeleteFunc(order.Selected(), func(id string) bool {
		node := order.Nodes[id]
		return node.Trigger == v1alpha1.TriggerAnyRevision || !slices.Contains(read.WithHooks, id) && node.App.Hooks() == nil
	})
	if len(apps) == 0 {
		return nil
	}
	return ordering.Faults{{Name: HookChanges, Warning: true, Place: order.Nodes[apps[0]].App.Place, Apps: apps,
		Cause:  "a commit that changes only a hook, such as a migration, does not sync these apps: " + ordering.Some(apps),
		Remedy: "Where it should, give the app `trigger: AnyRevision` in the AppGraph's overrides."}}
}

var ours = []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationSyncWave, v1alpha1.AnnotationBinaryTree, v1alpha1.AnnotationWaveOrder}

func misspellings(_ ordering.Input, node *ordering.Node) (findings ordering.Faults) {
	const typo = 3
	stem := func(name string) string {
		return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name[strings.LastIndexByte(name, '/')+1:]))
	}
	for _, name := range slices.Sorted(maps.Keys(node.App.Annotations)) {
		if slices.Contains(ours, name) {
			continue
		}
		// Other tools have a depends-on of their own, under their own prefix.
		argoLike := strings.Contains(name, "argo") || strings.Contains(name, "syncdag") || !strings.Contains(name, "/")
		if meant := slices.IndexFunc(ours, func(known string) bool {
			return levenshtein.ComputeDistance(name, known) <= typo || argoLike && stem(name) == stem(known)
		}); meant >= 0 {
			findings = append(findings, ordering.Fault{Name: Misspelt, Place: node.App.PlaceOf(name),
				Cause: fmt.Sprintf("%s has the annotation %q, which orders nothing", node.ID, name), Remedy: "Write " + ours[meant] + "."})
		}
	}
	return findings
}

func orphanScan(in ordering.Input, node *ordering.Node) ordering.Faults {
	if project := in.Project(node.App.Application); project == nil || project.Spec.OrphanedResources == nil || node.App.Spec.Destination.Namespace != "" {
		return nil
	}
	return ordering.Faults{{Name: OrphanScan, Place: node.App.Place,
		Cause:  fmt.Sprintf("%s has no destination namespace and project %s monitors orphans, so each refresh scans the whole cluster", node.ID, node.App.Project()),
		Remedy: "Set spec.destination.namespace, even if all its resources are cluster-scoped."}}
}

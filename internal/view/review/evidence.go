package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/repo/git"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// mostListed bounds the commits, the gates and the changed fields.
const mostListed = 20

func shortened(items []string) []string {
	if len(items) > mostListed {
		return append(items[:mostListed], fmt.Sprintf("and %d more", len(items)-mostListed))
	}
	return items
}

// AddApp adds what the Application tells. The two hashes are those of its released and its offered spec, or empty.
func (r *Review) AddApp(app *argoapi.Application, earlier []v1alpha1.EarlierSpec, released, offered string) {
	if last := app.LastOperation(); r.Released == nil && last.Succeeded() {
		r.Released = last.Revisions()
	}
	offered = cmp.Or(offered, app.SpecHash())
	r.Sources = []string{}
	sources := sourcesOf(app, earlier, offered)
	for i, source := range sources[:min(len(sources), len(r.Revisions))] {
		r.Sources = append(r.Sources, source.Branch()+" at "+argoapi.Short(r.Revisions[i:i+1]))
	}
	if released != "" && released != offered {
		r.SpecChanges = specChanges(sourcesOf(app, earlier, released), sources)
	}
	if offered != app.SpecHash() || !slices.Equal(app.Revisions(), r.Revisions) {
		r.Newest = app.Revisions()
		return
	}
	changed, _ := app.Differing()
	for _, resource := range changed {
		r.Differing = append(r.Differing, resource.String())
	}
	for _, resource := range app.Leftovers() {
		r.Leftovers = append(r.Leftovers, resource.String())
	}
}

// sourcesOf returns nil for a spec that is not known.
func sourcesOf(app *argoapi.Application, earlier []v1alpha1.EarlierSpec, hash string) (sources []argoapi.Source) {
	if hash == app.SpecHash() {
		for _, source := range app.Sources() {
			sources = append(sources, source.WithoutPassword())
		}
	} else if i := slices.IndexFunc(earlier, func(spec v1alpha1.EarlierSpec) bool { return spec.App == app.ID() && spec.Hash == hash }); i >= 0 {
		_ = json.Unmarshal([]byte(earlier[i].Sources), &sources) // then it is not known
	}
	return sources
}

func specChanges(before, after []argoapi.Source) (changed []string) {
	if before == nil || after == nil {
		return []string{"something; one of the two specs cannot be read"}
	}
	for i := range max(len(before), len(after)) {
		path := "source"
		if max(len(before), len(after)) > 1 {
			path = fmt.Sprintf("sources[%d]", i)
		}
		changed = append(changed, changedFields(path, encoded(before, i), encoded(after, i))...)
	}
	if changed == nil {
		return []string{"its destination or ignoreDifferences"}
	}
	return shortened(changed)
}

func encoded(sources []argoapi.Source, i int) json.RawMessage {
	if i >= len(sources) {
		return nil
	}
	text, _ := json.Marshal(sources[i]) // it was decoded from JSON
	return text
}

func changedFields(path string, before, after json.RawMessage) (changed []string) {
	var own, theirs map[string]json.RawMessage
	if string(before) == string(after) {
		return nil
	}
	if json.Unmarshal(before, &own) != nil || json.Unmarshal(after, &theirs) != nil {
		return []string{path}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(theirs))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changed = append(changed, changedFields(path+"."+name, own[name], theirs[name])...)
	}
	return changed
}

// AddGates takes the runs of the release. It leaves approvals out, as a Workflow is no proof of one.
func (r *Review) AddGates(runs []wfv1.Workflow) {
	for i := range runs {
		tasks, _ := workflow.Tasks(&runs[i]) // then none has ended
		for _, task := range tasks {
			isCheck := task.Gate != "" && task.Gate != workflow.TurnTemplate && task.Gate != templates.Approve
			if isCheck && task.Ended() && !task.Superseded() {
				r.Gates = append(r.Gates, strings.TrimSuffix(fmt.Sprintf("%s of %s: %s; %s", task.Gate, task.App, task.Phase, argoapi.OneLine(task.Message)), "; "))
			}
		}
	}
	r.Gates = shortened(r.Gates)
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Commits returns the subjects of those that a checkout has between two revisions of each source. The folder need not be one.
func Commits(ctx context.Context, folder string, released, offered []string) (subjects []string) {
	for i := range min(len(released), len(offered)) {
		if !commitID.MatchString(released[i]) || !commitID.MatchString(offered[i]) || slices.Index(offered, offered[i]) < i {
			continue
		}
		if log, err := git.Run(ctx, folder, []string{"GIT_NO_LAZY_FETCH=1"}, "log", "--format=%h %s", released[i]+".."+offered[i]); err == nil && log != "" {
			subjects = append(subjects, strings.Split(log, "\n")...)
		}
	}
	return shortened(subjects)
}

package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Hydrator syncs from a branch that Argo CD renders itself.
type Hydrator struct {
	DrySource struct {
		RepoURL string `json:"repoURL"`
	} `json:"drySource"`
	SyncSource struct {
		TargetBranch string `json:"targetBranch"`
		Path         string `json:"path"`
	} `json:"syncSource"`
	// dry and synced are those two with all their fields, where the hydrator was decoded.
	dry, synced Source
}

// UnmarshalJSON implements json.Unmarshaler.
func (h *Hydrator) UnmarshalJSON(data []byte) error {
	type plain Hydrator
	var whole struct {
		DrySource  Source `json:"drySource"`
		SyncSource Source `json:"syncSource"`
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	*h = Hydrator{dry: whole.DrySource, synced: whole.SyncSource}
	return json.Unmarshal(data, (*plain)(h))
}

// source is what the app is synced from. From Argo CD 3.5 on, that can be in a repository of its own.
func (h *Hydrator) source() Source {
	return Source{RepoURL: cmp.Or(h.synced.RepoURL, h.DrySource.RepoURL), Path: h.SyncSource.Path, TargetRevision: h.SyncSource.TargetBranch, origin: h.synced.whole}
}

// HydratorStatus is how far an app's hydration has come.
type HydratorStatus struct {
	CurrentOperation Hydration `json:"currentOperation,omitzero"`
	// LastComparedDryRevision is set from Argo CD 3.5 on.
	LastComparedDryRevision string `json:"lastComparedDryRevision,omitempty"`
}

// Hydration is one rendering of the dry source.
type Hydration struct {
	Phase      string `json:"phase"`
	Message    string `json:"message,omitempty"`
	DrySHA     string `json:"drySHA,omitempty"`
	StartedAt  string `json:"startedAt,omitempty"`
	FinishedAt string `json:"finishedAt,omitempty"`
}

const phaseHydrating = "Hydrating"

// hydrationError is the condition that Argo CD does not set: the app stays Synced, at the commit before.
func (a *Application) hydrationError() string {
	if last := a.Status.SourceHydrator.CurrentOperation; a.Spec.SourceHydrator != nil && failedPhase(last.Phase) {
		return "HydrationError: " + last.Message
	}
	return ""
}

// hydrateAgainAfter is how long a request to hydrate may have no effect. A refresh can erase one.
const hydrateAgainAfter = 2 * time.Second

// hydrate waits for a hydration that began after the call. For an app with no hydrator it does nothing.
func (c Cluster) hydrate(ctx context.Context, id string) error {
	// Most apps have none, and following one costs a watch.
	if app, err := c.App(ctx, id); err == nil && (app == nil || app.Spec.SourceHydrator == nil) {
		return nil
	}
	var before Hydration
	var askedAt time.Time
	return c.follow(ctx, id, func(h *handle) (bool, error) {
		if h.app == nil || h.app.Spec.SourceHydrator == nil || h.app.skipsReconcile() {
			return true, nil
		}
		status := h.app.Status.SourceHydrator
		switch {
		case status.CurrentOperation.Phase == phaseHydrating:
			return false, nil
		case !askedAt.IsZero() && status.CurrentOperation != before:
			return true, nil
		case time.Since(askedAt) < hydrateAgainAfter:
			return false, nil
		}
		// Argo CD 3.5 can answer "normal" by doing nothing, which looks the same as not having begun. Earlier ones know no "hard".
		kind := "normal"
		if status.LastComparedDryRevision != "" {
			kind = "hard"
		}
		err := h.patch(ctx, h.app.annotate(v1alpha1.AnnotationHydrate, kind))
		if err == nil {
			before, askedAt = status.CurrentOperation, time.Now()
		}
		return false, err
	})
}

// splitByHydration returns the apps that share a dry branch and were not all hydrated from one commit of it.
func splitByHydration(apps map[string]*Application) (split []string) {
	members, commits := map[string][]string{}, map[string]map[string]bool{}
	for id, app := range apps {
		if app == nil || app.Spec.SourceHydrator == nil || app.ErrorCondition() != "" || app.Status.SourceHydrator.CurrentOperation.DrySHA == "" {
			continue
		}
		branch := app.Spec.SourceHydrator.dry.Branch()
		if commits[branch] == nil {
			commits[branch] = map[string]bool{}
		}
		members[branch], commits[branch][app.Status.SourceHydrator.CurrentOperation.DrySHA] = append(members[branch], id), true
	}
	for branch, ids := range members {
		if len(commits[branch]) > 1 {
			split = append(split, ids...)
		}
	}
	return split
}

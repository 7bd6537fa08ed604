package argoapi

import (
	"cmp"
	"encoding/json"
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

// PhaseHydrating is the phase of a hydration that is under way.
const PhaseHydrating = "Hydrating"

// hydrationError is the condition that Argo CD does not set: the app stays Synced, at the commit before.
func (a *Application) hydrationError() string {
	if last := a.Status.SourceHydrator.CurrentOperation; a.Spec.SourceHydrator != nil && failedPhase(last.Phase) {
		return "HydrationError: " + last.Message
	}
	return ""
}

// SplitByHydration returns the apps that share a dry branch and were not all hydrated from one commit of it.
func SplitByHydration(apps map[string]*Application) (split []string) {
	members, commits := map[string][]string{}, map[string]map[string]bool{}
	for id, app := range apps {
		if app == nil || app.Spec.SourceHydrator == nil || app.HasError() || app.Status.SourceHydrator.CurrentOperation.DrySHA == "" {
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

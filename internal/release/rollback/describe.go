package rollback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// maxListed bounds each list of a plan, which is stored in the status.
const maxListed = 200

func (p plan) describe(w *model.World) *v1alpha1.RollbackPlan {
	told := &v1alpha1.RollbackPlan{To: p.to, Undoes: p.undoes(), Apps: len(p.steps)}
	for _, s := range p.steps {
		if len(told.Steps) < maxListed {
			told.Steps = append(told.Steps, s.describe())
		}
		if hooks := hooksOf(s.app); hooks != "" {
			told.Hooks = append(told.Hooks, s.app.ID+": "+hooks)
		}
		for _, resource := range s.added {
			told.Deletes = append(told.Deletes, s.app.ID+": "+resource.String())
		}
	}
	for _, a := range p.keptOut {
		told.Kept = append(told.Kept, a.ID+" has not had it yet, and is suspended so that it will not")
	}
	for _, left := range p.left {
		told.Kept = append(told.Kept, left.app.ID+" "+left.why)
	}
	told.Kept = append(p.thoseBehind(w), told.Kept...)
	for _, list := range []*[]string{&told.Hooks, &told.Deletes, &told.Kept} {
		if more := len(*list) - maxListed; more > 0 {
			*list = append((*list)[:maxListed], fmt.Sprintf("and %d more", more))
		}
	}
	return told
}

func (s step) describe() string {
	deployed := s.app.Deployed()
	text := fmt.Sprintf("%s: %s → %s", s.app.ID, argoapi.Short(deployed.Revisions), argoapi.Short(s.target.Revisions))
	if s.target.Spec != deployed.Spec {
		text += ", with the sources and values of the time"
	}
	return text
}

// hooksOf names those of the app's last sync. Argo CD shows none of another commit.
func hooksOf(a *model.App) string {
	if hooks := a.Live.Hooks(); hooks != nil {
		return argoapi.OneLine(strings.Join(hooks, ", "))
	}
	if a.Record.HooksRanAt != nil {
		return "all that it has"
	}
	return ""
}

// thoseBehind tells of the rings and the apps that the undone releases have yet to reach. It may be their release that a person means.
func (p plan) thoseBehind(w *model.World) (sentences []string) {
	tell := func(subject, flag string, covers func(*model.App) bool) {
		if before := releaseBeforeLastChange(w, covers); before < p.to {
			sentences = append(sentences, fmt.Sprintf("%s has had nothing since release %d; `%s` undoes that one for it", subject, before+1, flag))
		}
	}
	canGoBack := func(a *model.App) bool { return p.covers(a) && len(a.Past()) > 0 }
	awaitsIt := func(a *model.App) bool { return canGoBack(a) && a.Record.DiffersFrom > p.to }
	for _, ring := range w.Rings {
		if slices.ContainsFunc(slices.Collect(ring.Members), canGoBack) {
			tell(ring.ID, "--ring "+ring.Layout.Name, inRing(ring))
		}
	}
	for _, a := range w.Apps {
		if a.Ring == nil && awaitsIt(a) && !slices.Contains(p.keptOut, a) && len(sentences) < maxListed {
			tell(a.ID, "--app "+a.ID, only(a))
		}
	}
	return sentences
}

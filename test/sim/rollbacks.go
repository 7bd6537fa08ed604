package sim

import (
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// revertTo takes an app and a commit, and gives the app its manifests of that time again.
func (w *world) revertTo(args []string) {
	name, earlier := args[0], w.git.at(min(number(args[1]), w.git.last()), args[0])
	w.push([]string{name}, func(next commit) { next.apps[name] = content{earlier.version, next.apps[name].spec, earlier.flaw} })
}

// promisedRollbacks are the apps that an answer says will be rolled back.
func promisedRollbacks(request v1alpha1.Request, answer v1alpha1.Answer) (names []string) {
	if request.Revisions != nil && answer.Run != 0 {
		return []string{nameOf(request.Apps[0])}
	}
	if answer.Rollback != nil {
		for _, step := range answer.Rollback.Steps {
			app, _, _ := strings.Cut(step, ": ")
			names = append(names, nameOf(app))
		}
	}
	return names
}

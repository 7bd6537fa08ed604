package history

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Usual returns the median time that each app has taken when it was released, without its waits for a person.
func Usual(releases []v1alpha1.Run) map[string]time.Duration {
	taken := map[string][]int64{}
	for _, r := range releases {
		for _, app := range r.Apps {
			if app.Outcome == v1alpha1.OutcomeReleased {
				taken[app.Name] = append(taken[app.Name], app.Seconds-app.Waited)
			}
		}
	}
	usual := make(map[string]time.Duration, len(taken))
	for id, seconds := range taken {
		slices.Sort(seconds)
		usual[id] = duration(seconds[len(seconds)/2])
	}
	return usual
}

// TimeLeft is the longest way through a run's unfinished apps. It is not known while one of them has never been released, or is taking far longer than usual.
func TimeLeft(tasks []workflow.Task, usual map[string]time.Duration, now time.Time) (left time.Duration, known bool) {
	const slack = 5 * time.Second
	spent, soaks, last := map[string]time.Duration{}, map[string]time.Duration{}, map[string]string{}
	for _, task := range tasks {
		soaks[task.App] += task.SoaksFor()
		if last[task.App] = task.Name; task.Started.IsZero() || task.ForPerson {
			continue
		}
		if task.Ended() {
			spent[task.App] += task.Finished.Sub(task.Started)
		} else {
			spent[task.App] += now.Sub(task.Started)
		}
	}
	endsIn := map[string]time.Duration{}
	for _, task := range tasks {
		for _, from := range task.After {
			endsIn[task.Name] = max(endsIn[task.Name], endsIn[from])
		}
		if task.App != "" && last[task.App] == task.Name && !task.Ended() {
			takes, seen := usual[task.App]
			takes = max(takes, soaks[task.App])
			if !seen || spent[task.App] > 2*takes+slack {
				return 0, false
			}
			endsIn[task.Name] += max(takes-spent[task.App], 0)
		}
		left = max(left, endsIn[task.Name])
	}
	return left, left > 0
}

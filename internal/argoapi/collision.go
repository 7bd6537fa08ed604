package argoapi

import (
	"regexp"
	"slices"
	"strings"
)

// After a rename, the new resource may be refused for as long as the old one has its port, its address or its host name.

// taken matches what the API server and webhooks say of those.
var taken = regexp.MustCompile(`(?i)already (allocated|defined|in use|used|exists)|duplicate|conflicts with`)

// denial matches what comes before the words of an admission webhook or policy.
var denial = regexp.MustCompile(`denied (the )?request:`)

// objectName matches a name, with its namespace if it has one.
var objectName = regexp.MustCompile(`[a-z0-9]([a-z0-9./-]*[a-z0-9])?`)

// MayCollide returns the leftovers of the same kind as a resource that the last operation could not apply.
func (a *Application) MayCollide() []ResourceRef {
	return a.leftoversBehind(func(ResourceRef, string) bool { return true })
}

// Colliding returns those of MayCollide that the refusal points at.
func (a *Application) Colliding() []ResourceRef {
	return a.leftoversBehind(func(leftover ResourceRef, refusal string) bool {
		return taken.MatchString(refusal) || !leftover.MayHoldData() && isNamedInDenial(leftover, refusal)
	})
}

func (a *Application) leftoversBehind(pointsAt func(leftover ResourceRef, refusal string) bool) []ResourceRef {
	results := a.LastOperation().results()
	return slices.DeleteFunc(a.Leftovers(), func(leftover ResourceRef) bool {
		return !slices.ContainsFunc(results, func(r ResourceResult) bool {
			return r.Status == syncFailed && r.Group == leftover.Group && r.Kind == leftover.Kind && pointsAt(leftover, r.Message)
		})
	})
}

func isNamedInDenial(leftover ResourceRef, refusal string) bool {
	parts := denial.Split(refusal, 2)
	if len(parts) < 2 {
		return false
	}
	names := objectName.FindAllString(strings.ToLower(parts[1]), -1)
	isTold := leftover.Name != leftover.Namespace && slices.Contains(names, leftover.Name)
	return isTold || slices.Contains(names, ID(leftover.Namespace, leftover.Name))
}

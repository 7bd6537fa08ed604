// Package parity draws what teams do to a repository and its apps. The twin test plays each script
// on plain auto-sync and under syncdag, and compares the two. docs/testing.md lists the verbs.
package parity

import (
	"fmt"
	"slices"
	"strings"
)

// Step is a verb with its arguments. One that does not apply at its moment does nothing, so any step can be left out.
type Step []string

// Script begins with the steps that make the repository. Its first push is deployed by auto-sync in both copies.
type Script []Step

// Verbs that the twin test carries out itself. All others edit the Repository.
const (
	Push = "push"
	// Edit, Delete and Scale are done by hand to a resource, and Sync to an app.
	Edit   = "edit"
	Delete = "delete"
	Scale  = "scale"
	Sync   = "sync"
)

// Parse reads what String writes. A line may end in a comment that starts with #.
func Parse(text string) (script Script, err error) {
	for number, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		step := Step(strings.Fields(line))
		if len(step) == 0 {
			continue
		}
		if edits[step[0]] == nil && !slices.Contains([]string{Push, Edit, Delete, Scale, Sync}, step[0]) {
			return nil, fmt.Errorf("line %d: %q is no verb", number+1, step[0])
		}
		script = append(script, step)
	}
	return script, nil
}

func (s Script) String() string {
	var text strings.Builder
	for _, step := range s {
		text.WriteString(strings.Join(step, " ") + "\n")
	}
	return text.String()
}

// Has reports a verb or a setting in any step.
func (s Script) Has(word string) bool {
	return slices.ContainsFunc(s, func(step Step) bool { return slices.Contains(step, word) })
}

// Shrink leaves out each step that the script still fails without.
func Shrink(script Script, fails func(Script) bool) Script {
	for i := len(script) - 1; i >= 0; i-- {
		if shorter := slices.Concat(script[:i], script[i+1:]); fails(shorter) {
			script = shorter
		}
	}
	return script
}

package live

import (
	"cmp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// words fits names and sentences to the namespace of one AppGraph.
type words struct{ namespace string }

func (w words) short(text string) string {
	if w.namespace == "" {
		return text
	}
	return strings.ReplaceAll(text, w.namespace+"/", "")
}

// text sets apart what a sentence has in backquotes.
func (w words) text(sentence string) (text Text) {
	parts := strings.Split(w.short(sentence), "`")
	if isUnpaired := len(parts)%2 == 0; isUnpaired {
		return Text{{Text: w.short(sentence)}}
	}
	for i, part := range parts {
		if isQuoted := i%2 == 1; isQuoted {
			text = append(text, Span{w.command(part), true})
		} else if part != "" {
			text = append(text, Span{Text: part})
		}
	}
	return text
}

// command makes one of ours work as it is pasted.
func (w words) command(command string) string {
	if strings.HasPrefix(command, "syncdag ") && w.namespace != "" && w.namespace != v1alpha1.DefaultArgoCDNamespace {
		return command + " -n " + w.namespace
	}
	return command
}

func (w words) app(record v1alpha1.AppStatus) App {
	return App{ID: record.Name, Label: w.short(record.Name), State: stateOf(record), Release: record.Release, Caption: caption(record)}
}

func (w words) step(record v1alpha1.AppStatus) Step {
	return Step{w.app(record), w.text(cmp.Or(record.Message, record.Pruning))}
}

// facts leaves out those with no value.
func facts(all ...Fact) []Fact {
	return slices.DeleteFunc(all, func(fact Fact) bool { return fact.Value == "" })
}

func errorReply(err error) Reply { return Reply{argoapi.WithoutPasswords(err.Error())} }

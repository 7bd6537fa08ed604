package workflow

import wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

// The engine knows a superseded step only as a failed node, and hands all of those to the exit handler.
// These expressions tell them apart, by the last words of a step or its pod.
const (
	failedNodes = "(fromJSON(fromJSON(" + failuresAsJSON + ")) ?? [])"
	// The engine quotes text as Go does, and JSON lacks the escapes that Go has for unprintable characters.
	failuresAsJSON = `sprig.regexReplaceAll('(\\\\\\\\)|\\\\x..|\\\\U........', workflow.failures, '$1')`
	gaveWay        = "#.message matches '^(main: [^:]*: )?superseded: '"
	// A DAG's own node has no message, or one that only names a child.
	realFailures = "filter(" + failedNodes + ", #.message != '' && !(#.message startsWith 'child ') && !(" + gaveWay + "))"

	outcomeExpression = "{{=workflow.status == 'Failed' && any(" + failedNodes + ", " + gaveWay + ") && len(" + realFailures + ") == 0 ? 'Superseded' : workflow.status}}"

	// The lines of Argo's executor would bury a gate's own.
	ownLines = "trim(sprig.regexReplaceAll('time=.* argo=true.*|Error: exit status [0-9]+', #.message, ''))"
	causes   = "join(take(sort(map(" + realFailures + ", " + ownLines + ")), 3), '; ')"
	// The engine quotes a parameter in that way too, and then fails to read it.
	uncolouredCauses = `sprig.regexReplaceAll('\\x1b\\[[0-9;]*[a-zA-Z]', ` + causes + `, '')`
	printableCauses  = `sprig.regexReplaceAll('[^\\pL\\pM\\pN\\pP\\pS]+', ` + uncolouredCauses + `, ' ')`
	// With no brace left, an app's text cannot be taken for one of the engine's variables.
	causeExpression = "{{=workflow.status == 'Succeeded' ? '' : replace(" + printableCauses + ", '{', '(')}}"
)

// tellExitHandler passes it what only the end of the run shows.
func tellExitHandler(spec *wfv1.WorkflowSpec) {
	for i := range spec.Templates {
		if template := &spec.Templates[i]; template.Name == spec.OnExit {
			arguments := &template.Steps[0].Steps[0].Arguments
			for _, fact := range []wfv1.Parameter{
				{Name: "release-outcome", Value: wfv1.AnyStringPtr(outcomeExpression)}, {Name: "release-cause", Value: wfv1.AnyStringPtr(causeExpression)},
			} {
				if arguments.GetParameterByName(fact.Name) == nil {
					arguments.Parameters = append(arguments.Parameters, fact)
				}
			}
		}
	}
}

package manifest

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// setFunctions are those of a set's Go templates: Sprig's, less the ones that reach outside, and Argo CD's own.
func setFunctions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	fromYAML := func(source string) (value any, err error) {
		err = yaml.Unmarshal([]byte(source), &value)
		return value, err
	}
	functions["normalize"], functions["slugify"], functions["fromYaml"], functions["fromYamlArray"] = normalize, slugify, fromYAML, fromYAML
	functions["toYaml"] = func(value any) (string, error) {
		out, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(out), "\n"), err
	}
	// These are built in, and are named so that they get limits too.
	functions["print"], functions["printf"], functions["println"] = fmt.Sprint, fmt.Sprintf, fmt.Sprintln
	functions["html"], functions["js"], functions["urlquery"] = template.HTMLEscaper, template.JSEscaper, template.URLQueryEscaper
	return functions
}

var (
	notInNames = regexp.MustCompile(`[^-a-z0-9.]`)
	separators = regexp.MustCompile(`[-.]+`)
)

func normalize(name string) string {
	const longestName = 253
	name = notInNames.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), longestName)], "-.")
}

// slugify takes, before the name, a length and then whether to cut between words.
func slugify(args ...any) string {
	longest, betweenWords, name := 50, true, ""
	for _, arg := range args {
		switch typed := arg.(type) {
		case int:
			longest = typed
		case bool:
			betweenWords = typed
		case string:
			name = typed
		}
	}
	slug := separators.ReplaceAllString(normalize(name), "-")
	if longest <= 0 || len(slug) <= longest {
		return slug
	}
	if lastDash := strings.LastIndexByte(slug[:longest+1], '-'); betweenWords && lastDash > 0 {
		return slug[:lastDash]
	}
	return slug[:longest]
}

package argoapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// A chart, a plugin or the API server may quote a value that it refuses. People who may read
// our status, Events or chat need not be allowed to read the Application that the value is from.

// credentialWords are how the names of inline values that hold a credential end.
var credentialWords = []string{"password", "passwd", "pass", "pwd", "token", "secret", "key", "credentials", "dsn"}

// shortestCredential keeps such values as "true" and "none" from being blanked out of every message.
const shortestCredential = 6

// Redact is WithoutPasswords for a text about the app, which also loses the credentials among its inline values.
func (a *Application) Redact(text string) string { return redact(text, a.Sources()) }

func redact(text string, sources []Source) string {
	text = WithoutPasswords(text)
	var credentials []string
	for _, source := range sources {
		credentials = append(credentials, source.credentials()...)
	}
	// One may contain another.
	slices.SortFunc(credentials, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, credential := range credentials {
		text = strings.ReplaceAll(text, credential, "******")
	}
	return text
}

func (s Source) credentials() []string {
	lower := strings.ToLower(s.whole.raw)
	if !slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return nil
	}
	var source any
	_ = json.Unmarshal([]byte(s.whole.raw), &source) // it has been decoded before
	return credentialsIn("", source)
}

// credentialsIn searches a value of any shape, which its object has under a name.
func credentialsIn(name string, value any) (found []string) {
	switch typed := value.(type) {
	case map[string]any:
		for field, item := range typed {
			// Parameters and variables are lists of {name, value}, and a plugin's of {name, string}.
			if parameter, isNamed := typed["name"].(string); isNamed && (field == "value" || field == "string") {
				field = parameter
			}
			found = append(found, credentialsIn(field, item)...)
		}
	case []any:
		for _, item := range typed {
			found = append(found, credentialsIn(name, item)...)
		}
	case string:
		var values map[string]any
		if name == "values" && yaml.Unmarshal([]byte(typed), &values) == nil {
			return credentialsIn("", values)
		}
		if NamesCredential(name) && len(typed) >= shortestCredential {
			return []string{typed}
		}
	}
	return found
}

// NamesCredential is false for existingSecret and its like, which name an object that messages must be able to tell of.
func NamesCredential(name string) bool {
	name = strings.ToLower(name)
	// A variable's name may go on, as in PASSWORD_PROD.
	isNamedBy := func(word string) bool { return strings.HasSuffix(name, word) || strings.Contains(name, word+"_") }
	return !strings.Contains(name, "existing") && slices.ContainsFunc(credentialWords, isNamedBy)
}

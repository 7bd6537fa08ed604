package review

import (
	"regexp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Outside a Secret, only a name can tell a credential: that of a field, of a setting in a file, or of a flag.

const masked = "******"

// plainKeys are the fields in which Kubernetes has a label's key, or that of a ConfigMap's entry.
var plainKeys = []string{"key", "topologyKey"}

func isCredentialField(name string) bool {
	return argoapi.NamesCredential(name) && !slices.Contains(plainKeys, name)
}

// setting matches a name with what joins it to its value, as in `"token": `, `db.password=` and `--token `.
var setting = regexp.MustCompile(`([\w.-]+)(?:\\?["'])?[ \t]*[:=][ \t]*|--([\w-]+)[ \t]+`)

// settingValue is a quoted text, or else the rest of the line.
var settingValue = regexp.MustCompile(`^("([^"\\\n]|\\.)*"|'[^'\n]*'|.*)`)

// maskedText keeps the names, so that a reader sees which credential has changed.
func maskedText(text string) string {
	var shown strings.Builder
	for rest := argoapi.WithoutPasswords(text); ; {
		match := setting.FindStringSubmatchIndex(rest)
		if match == nil {
			return shown.String() + rest
		}
		name := string(setting.ExpandString(nil, "$1$2", rest, match))
		shown.WriteString(rest[:match[1]])
		rest = rest[match[1]:]
		// A value may be the rest of a long line, so looking for each one would take quadratic time.
		if !isCredentialField(name) {
			continue
		}
		if value := settingValue.FindString(rest); value != "" {
			shown.WriteString(masked)
			rest = rest[len(value):]
		}
	}
}

// maskedValue takes a scalar, or a list of them such as a command.
func maskedValue(value any) any {
	if text, isText := value.(string); isText {
		return maskedText(text)
	}
	items, isList := value.([]any)
	if !isList {
		return value
	}
	shown := make([]any, len(items))
	for i, item := range items {
		shown[i] = maskedValue(item)
		if i > 0 && isCredentialFlag(items[i-1]) {
			shown[i] = masked
		}
	}
	return shown
}

func isCredentialFlag(item any) bool {
	flag, _ := item.(string)
	return strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && isCredentialField(flag)
}

// opensCredential matches a text in which one goes on over several lines: a private key, or a block of YAML under its name.
var opensCredential = regexp.MustCompile(`(?m)PRIVATE KEY-----|([\w.-]+):[ \t]*[|>][-+]?[ \t]*$`)

func hasCredentialBlock(text string) bool {
	return slices.ContainsFunc(opensCredential.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return match[1] == "" || isCredentialField(match[1])
	})
}

package argoapi

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// userInfo matches a URL up to its host, where it has a password or, over HTTP, a lone name, which is often a token.
var userInfo = regexp.MustCompile(`(?i)\b(?:(https?://)[^\s/"]+|([a-z][a-z0-9+]*://)[^\s/:"]*:[^\s/"]*)@`)

// commandLine matches how Argo CD quotes a program that has failed. Helm's has every parameter in it, and one may hold any text.
var commandLine = regexp.MustCompile("(?s)`((?:\\S*/)?(?:helm|kustomize)\\S* \\w+) .*` failed")

// WithoutPasswords takes out of a text the credentials of each URL, and the arguments of each command that Argo CD quotes.
func WithoutPasswords(text string) string {
	// The patterns are slow, and a large graph has thousands of messages.
	if strings.Contains(text, "` failed") {
		text = commandLine.ReplaceAllString(text, "`$1 …` failed")
	}
	if strings.Contains(text, "@") {
		text = userInfo.ReplaceAllString(text, "$1$2")
	}
	return text
}

// WithoutPassword returns the source as it may be stored outside its Application. WithSources gives the password back.
func (s Source) WithoutPassword() Source { return s.withRepoURL(WithoutPasswords(s.RepoURL)) }

// withPasswordFrom takes the credentials from a source that has the same URL but for them.
func (s Source) withPasswordFrom(others []Source) Source {
	same := slices.IndexFunc(others, func(other Source) bool { return WithoutPasswords(other.RepoURL) == s.RepoURL })
	if same < 0 {
		return s
	}
	return s.withRepoURL(others[same].RepoURL)
}

func (s Source) withRepoURL(url string) Source {
	if url == s.RepoURL {
		return s
	}
	// All of this was decoded before, so none of it can fail.
	var fields map[string]json.RawMessage
	whole, _ := s.MarshalJSON()
	_ = json.Unmarshal(whole, &fields)
	fields["repoURL"], _ = json.Marshal(url)
	rewritten, _ := json.Marshal(fields)
	_ = s.UnmarshalJSON(rewritten)
	return s
}

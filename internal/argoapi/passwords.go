package argoapi

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// userInfo matches a URL up to its host, where it has a password or, over HTTP, a lone name, which is often a token.
var userInfo = regexp.MustCompile(`(?i)\b(?:(https?://)[^\s/"]+|([a-z][a-z0-9+]*://)[^\s/:"]*:[^\s/"]*)@`)

// WithoutPasswords takes the credentials out of each URL in a text.
func WithoutPasswords(text string) string {
	// The pattern is slow, and a large graph has thousands of messages.
	if !strings.Contains(text, "@") {
		return text
	}
	return userInfo.ReplaceAllString(text, "$1$2")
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

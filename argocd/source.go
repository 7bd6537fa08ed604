package argocd

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unique"
)

// Hash is a short digest of the parts.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Opaque is JSON that syncdag compares and passes on but does not read.
type Opaque struct {
	raw    string
	digest string
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Opaque) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	// An Application repeats its sources up to five times.
	*o = Opaque{raw: unique.Make(string(data)).Value()}
	if value = withoutDefaults(value, false); value != nil {
		canonical, err := json.Marshal(value)
		o.digest = Hash(string(canonical))
		return err
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (o Opaque) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(o.raw, "null")), nil }

// withoutDefaults drops what Argo CD drops or adds when it copies a spec into
// status. In Helm values false, 0 and "" mean something, so there only null goes.
func withoutDefaults(value any, helmValues bool) any {
	empty := false
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			if typed[key] = withoutDefaults(item, helmValues || key == "valuesObject"); typed[key] == nil {
				delete(typed, key)
			}
		}
		if len(typed) == 0 {
			return nil
		}
	case []any:
		for i, item := range typed {
			typed[i] = withoutDefaults(item, helmValues)
		}
		empty = len(typed) == 0
	default:
		empty = value == "" || value == false || value == json.Number("0")
	}
	if empty && !helmValues {
		return nil
	}
	return value
}

// Source is one source of an app. One that was decoded is encoded exactly as it
// came, with the fields that are not listed here, so that a sync can pin it.
type Source struct {
	RepoURL        string    `json:"repoURL"`
	Path           string    `json:"path,omitempty"`
	TargetRevision string    `json:"targetRevision,omitempty"`
	Chart          string    `json:"chart,omitempty"`
	Directory      Directory `json:"directory,omitzero"`
	whole          Opaque
}

// Directory says which files under a source's path are manifests.
type Directory struct {
	Recurse bool   `json:"recurse,omitempty"`
	Include string `json:"include,omitempty"`
	Exclude string `json:"exclude,omitempty"`
}

type plainSource Source

// UnmarshalJSON implements json.Unmarshaler.
func (s *Source) UnmarshalJSON(data []byte) error {
	*s = Source{}
	if err := json.Unmarshal(data, (*plainSource)(s)); err != nil {
		return err
	}
	return s.whole.UnmarshalJSON(data)
}

// MarshalJSON implements json.Marshaler.
func (s Source) MarshalJSON() ([]byte, error) {
	if s.whole.raw != "" {
		return s.whole.MarshalJSON()
	}
	return json.Marshal(plainSource(s))
}

func (s Source) identity() string {
	if s.whole.digest != "" {
		return s.whole.digest
	}
	return s.RepoURL + " " + s.Path + " " + s.Chart + " " + s.TargetRevision
}

func (s Source) sameAs(other Source) bool {
	if s.whole.digest == "" || other.whole.digest == "" {
		s.whole, other.whole = Opaque{}, Opaque{}
	}
	return s.identity() == other.identity()
}

// Repository is the source's URL without what varies between spellings of one
// repository: scheme, user, case, a ".git" ending.
func Repository(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = strings.Replace(url, ":", "/", 1)
	}
	if user, host, found := strings.Cut(rest, "@"); found && !strings.Contains(user, "/") {
		rest = host
	}
	return strings.TrimSuffix(strings.TrimRight(rest, "/"), ".git")
}

// Branch names what the source follows. Sources with one Branch resolve to one revision.
func (s Source) Branch() string {
	target := cmp.Or(strings.TrimPrefix(s.TargetRevision, "refs/heads/"), "HEAD")
	return strings.TrimSpace(Repository(s.RepoURL)+" "+s.Chart) + " " + target
}

// Short abbreviates revisions for messages.
func Short(revisions []string) string {
	short := make([]string, len(revisions))
	for i, revision := range revisions {
		if short[i] = revision; len(revision) == 40 {
			short[i] = revision[:7]
		}
	}
	return strings.Join(short, ",")
}

package argoapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Source is one source of an app. One that was decoded is encoded exactly as it
// came, with the fields that are not listed here, so that a sync can pin it.
type Source struct {
	RepoURL        string    `json:"repoURL"`
	Path           string    `json:"path,omitempty"`
	TargetRevision string    `json:"targetRevision,omitempty"`
	Chart          string    `json:"chart,omitempty"`
	Directory      Directory `json:"directory,omitzero"`
	whole          Opaque
	// origin is the syncSource of a hydrator, where the source was made from one.
	origin Opaque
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

// Files is the same for sources that read the same files of the same branch, whatever their parameters.
func (s Source) Files() string {
	var options struct {
		Helm struct {
			ValueFiles []string `json:"valueFiles"`
		} `json:"helm"`
	}
	_ = json.Unmarshal([]byte(s.whole.raw), &options) // then it has no value files
	return Hash(append([]string{s.Branch(), s.Path}, options.Helm.ValueFiles...)...)
}

func (s Source) sameAs(other Source) bool {
	if s.whole.digest == "" || other.whole.digest == "" {
		s.whole, other.whole = Opaque{}, Opaque{}
	}
	return s.identity() == other.identity() || s.whole.digest != "" && s.whole.rounded().digest == other.whole.rounded().digest
}

// Repository is the source's URL without what varies between spellings of one
// repository: scheme, user, case, a ".git" ending.
func Repository(url string) string {
	url = strings.ToLower(strings.TrimSpace(WithoutPasswords(url)))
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
// Any field that is not known to leave the revision alone tells two apart, as tagPrefix must.
func (s Source) Branch() string {
	repository := Repository(s.RepoURL)
	// A forge can serve images and git under one name.
	if strings.HasPrefix(s.RepoURL, ociScheme) {
		repository = ociScheme + repository
	}
	target := cmp.Or(strings.TrimPrefix(s.TargetRevision, "refs/heads/"), "HEAD")
	others := s.whole.fieldsOtherThan("repoURL", "chart", "targetRevision", "path", "directory", "helm", "kustomize", "plugin", "ref", "name") +
		s.origin.fieldsOtherThan("repoURL", "targetBranch", "path")
	return strings.TrimSpace(strings.TrimSpace(repository+" "+s.Chart) + " " + target + " " + others)
}

const ociScheme = "oci://"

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

// Names reports whether what a person has typed stands for the revisions. It has some of them, or their starts, with commas between.
func Names(typed string, revisions []string) bool {
	const shortestStart = 4
	for part := range strings.SplitSeq(typed, ",") {
		if !slices.ContainsFunc(revisions, func(revision string) bool {
			isCommit := len(revision) >= 40
			return revision == part || isCommit && len(part) >= shortestStart && strings.HasPrefix(revision, part)
		}) {
			return false
		}
	}
	return true
}

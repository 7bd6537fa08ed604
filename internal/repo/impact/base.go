package impact

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/repo/git"
)

// Base is where a change starts from.
type Base struct {
	// Commit is the last one that the change shares with the reference.
	Commit string
	// Branch is where the change will land. It is HEAD for a reference that is no branch.
	Branch string
}

// FindBase looks a reference up in a checkout.
func FindBase(ctx context.Context, checkout, reference string) (Base, error) {
	commit, err := git.Run(ctx, checkout, nil, "merge-base", "--end-of-options", reference, "HEAD")
	if err != nil {
		return Base{}, err
	}
	name, err := git.Run(ctx, checkout, nil, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", reference)
	base := Base{Commit: commit, Branch: "HEAD"}
	if local, isLocal := strings.CutPrefix(name, "refs/heads/"); isLocal && reference != "HEAD" {
		base.Branch = local
	} else if remote, isRemote := strings.CutPrefix(name, "refs/remotes/"); isRemote {
		_, base.Branch, _ = strings.Cut(remote, "/")
	}
	return base, err
}

// WriteTo makes an empty folder a checkout of the base. It leaves the user's index alone, and downloads nothing.
func (b Base) WriteTo(ctx context.Context, checkout, folder string) error {
	if _, err := git.Run(ctx, folder, nil, "init", "--quiet"); err != nil {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(folder, ".git", "base-index"), "GIT_LFS_SKIP_SMUDGE=1", "GIT_NO_LAZY_FETCH=1"}
	if _, err := git.Run(ctx, checkout, env, "read-tree", "--no-sparse-checkout", b.Commit); err != nil {
		return err
	}
	_, err := git.Run(ctx, checkout, env, "checkout-index", "--all", "--prefix="+folder+string(filepath.Separator))
	return err
}

// ChangedFiles lists what the working tree has changed, added or removed since the base, from the top of the checkout.
func (b Base) ChangedFiles(ctx context.Context, checkout string) ([]string, error) {
	tracked, err := git.Run(ctx, checkout, []string{"GIT_OPTIONAL_LOCKS=0"}, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", b.Commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git.Run(ctx, checkout, nil, "ls-files", "--others", "--exclude-standard", "-z")
	files := strings.FieldsFunc(tracked+untracked, func(r rune) bool { return r == 0 })
	return slices.Compact(slices.Sorted(slices.Values(files))), err
}

// OldNames holds the name in the base of each file that git takes for renamed, by its new one. Both are from the top of the checkout.
func (b Base) OldNames(ctx context.Context, checkout string) (map[string]string, error) {
	out, err := git.Run(ctx, checkout, []string{"GIT_OPTIONAL_LOCKS=0"},
		"diff", "--name-status", "--find-renames", "--diff-filter=R", "--no-ext-diff", "-z", b.Commit, "--")
	oldNames := map[string]string{}
	// Each rename is a status, the old name and the new one.
	for rename := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(rename) == 3 {
			oldNames[rename[2]] = rename[1]
		}
	}
	return oldNames, err
}

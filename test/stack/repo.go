package stack

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ExampleURL is the repository that the examples name.
const ExampleURL = "https://git.example.com/gitops.git"

// Repo is a git repository that Argo CD can read.
type Repo struct{ Dir, URL string }

// NewRepo makes an empty repository on the branch main.
func (s *Stack) NewRepo() (*Repo, error) {
	dir, err := os.MkdirTemp(s.Dir, "repo-")
	if err != nil {
		return nil, err
	}
	repo := &Repo{dir, "file://" + dir}
	_, err = repo.Git("init", "--quiet", "--initial-branch=main")
	return repo, err
}

// NewExample makes a repository of one of the examples, committed and pointing at itself.
func (s *Stack) NewExample(name string) (*Repo, error) {
	repo, err := s.NewRepo()
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(repo.Dir, os.DirFS(filepath.Join(Root(), "examples", name))); err != nil {
		return nil, err
	}
	if err := repo.Replace(ExampleURL, repo.URL); err != nil {
		return nil, err
	}
	_, err = repo.Commit()
	return repo, err
}

// Git runs git in the repository, whatever the user's own settings are.
func (r *Repo) Git(args ...string) (string, error) {
	return output(r.Dir, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false",
		"-c", "tag.gpgsign=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0"}, args...)...)
}

// Write writes a file, making its folders.
func (r *Repo) Write(name, content string) error {
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// Replace replaces text in every file.
func (r *Repo) Replace(old, replacement string) error {
	return fs.WalkDir(os.DirFS(r.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(r.Dir, name))
		if err != nil {
			return err
		}
		return r.Write(name, strings.ReplaceAll(string(content), old, replacement))
	})
}

// Commit commits everything, and returns the commit.
func (r *Repo) Commit() (string, error) {
	if _, err := r.Git("add", "--all"); err != nil {
		return "", err
	}
	if _, err := r.Git("commit", "--quiet", "--allow-empty", "--message", "change"); err != nil {
		return "", err
	}
	return r.Git("rev-parse", "HEAD")
}

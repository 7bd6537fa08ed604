package stack

import (
	"os"
	"path/filepath"
)

// releasedCommit is the release whose interfaces and stored objects every later one must keep.
const releasedCommit = "d9f06c7"

// Released is the name of that release's program.
const Released = "syncdag-released"

// ReleasedSource returns a folder with the released commit, and its program built in it.
func ReleasedSource() (string, error) {
	return cached("released-"+releasedCommit, func(path string) error {
		if err := os.MkdirAll(path, 0o750); err != nil {
			return err
		}
		archive := filepath.Join(path, "source.tar")
		if _, err := output(Root(), "git", "archive", "--output", archive, releasedCommit); err != nil {
			return err
		}
		if _, err := output(path, "tar", "-xf", archive); err != nil {
			return err
		}
		_, err := output(path, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", Released, "./cmd/syncdag")
		return err
	})
}

// AddReleased puts the released program into Bin.
func (s *Stack) AddReleased() error {
	source, err := ReleasedSource()
	if err != nil {
		return err
	}
	_ = os.Remove(s.Bin(Released)) // an earlier test may have added it
	return os.Symlink(filepath.Join(source, Released), s.Bin(Released))
}

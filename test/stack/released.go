package stack

import (
	"os"
	"path/filepath"
)

// The releases whose stored objects every later one must open. It must also keep the interfaces of the last.
const (
	FirstRelease  = "d9f06c7" // 0.1.0
	SecondRelease = "70bf463" // 0.2.0
	LastRelease   = "6ec52fc" // 0.3.0
)

// Released is the name of an earlier release's program.
const Released = "syncdag-released"

// ReleasedSource returns a folder with a released commit, and its program built in it.
func ReleasedSource(commit string) (string, error) {
	return cached("released-"+commit, func(path string) error {
		if err := os.MkdirAll(path, 0o750); err != nil {
			return err
		}
		archive := filepath.Join(path, "source.tar")
		if _, err := output(Root(), "git", "archive", "--output", archive, commit); err != nil {
			return err
		}
		if _, err := output(path, "tar", "-xf", archive); err != nil {
			return err
		}
		_, err := output(path, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", Released, "./cmd/syncdag")
		return err
	})
}

// AddReleased puts the program of a released commit into Bin.
func (s *Stack) AddReleased(commit string) error {
	source, err := ReleasedSource(commit)
	if err != nil {
		return err
	}
	_ = os.Remove(s.Bin(Released)) // an earlier test may have added one
	return os.Symlink(filepath.Join(source, Released), s.Bin(Released))
}

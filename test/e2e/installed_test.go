package e2e

// These get the program as users do, and run it outside the checkout.

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/test/stack"
)

// outside runs a program in a folder with the variables given, and returns all that it prints.
func (w *world) outside(folder string, env []string, program string, args ...string) string {
	w.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = folder, env
	out, err := command.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (w *world) wantReleaseBy(program string) {
	w.Helper()
	folder := w.TempDir()
	w.wantText(w.outside(folder, cluster.Env(), program, "version"), "syncdag "+deploy.Version()+" ")
	w.start()
	w.outside(folder, cluster.Env(), program, "run", "--live", "-l", "world="+w.id, "--name", w.id, "--steps", "local", "--timeout", "2m")
	w.awaitCurrent()
	w.wantSyncs(1)
	w.wantOrder()
}

func TestTheProgramFromTheArchiveRunsARelease(t *testing.T) {
	long(t)
	w, dist, version := parallelWorld(t, "a", "b:a"), t.TempDir(), deploy.Version()
	w.must(stack.MakeRelease(dist, ""))
	w.wantText(w.tool("helm", "template", filepath.Join(dist, "syncdag-"+version+".tgz")), "image: syncdag:"+version)
	w.outside(dist, os.Environ(), "tar", "-xzf", "syncdag_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	w.wantReleaseBy(filepath.Join(dist, "syncdag"))
}

// It installs the last commit, and not what is uncommitted.
func TestTheProgramFromAGitURLRunsARelease(t *testing.T) {
	long(t)
	w, clone, bin := parallelWorld(t, "a", "b:a"), t.TempDir(), t.TempDir()
	w.outside("", os.Environ(), "git", "clone", "--quiet", "--depth=1", "file://"+stack.Root(), clone)
	w.outside(clone, append(os.Environ(), "GOBIN="+bin), "go", "install", "./cmd/syncdag")
	w.must(os.RemoveAll(clone))
	w.wantReleaseBy(filepath.Join(bin, "syncdag"))
}

func TestTheActionBuildsTheProgramWhereTheRunnerHasNone(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a")
	w.write("apps/a.yaml", w.manifest("a"))
	w.commit()
	job := w.newActionJob()
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, "syncdag"))
		return err == nil
	})
	// The stack's programs have a home of their own, which has no build cache.
	caches := w.outside("", os.Environ(), "go", "env", "GOCACHE", "GOMODCACHE", "GOFLAGS")
	values := strings.Split(caches, "\n")
	job.env = []string{"GOCACHE=" + values[0], "GOMODCACHE=" + values[1], "GOFLAGS=" + values[2], "GOPROXY=off",
		"PATH=" + strings.Join(folders, string(os.PathListSeparator))}
	job.use(actionInputs{"command": "lint"}, 0)
	added := strings.TrimSpace(w.readFile(job.temp, "GITHUB_PATH"))
	w.wantText(w.outside("", cluster.Env(), filepath.Join(added, "syncdag"), "version"), deploy.Version())
}

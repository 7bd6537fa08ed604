package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/test/browser"
	"github.com/syncdag/syncdag/test/stack"
)

var update = flag.Bool("update", false, "write what the commands print into the tutorial")

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// step is a block of commands, what to click in the dashboard, or what that then shows.
	step       = regexp.MustCompile(consoleBlock.String() + `|[Cc]lick \*\*(?P<click>[^*]+)\*\*|shows "(?P<shows>[^"]+)"`)
	commitHash = regexp.MustCompile(`\b[0-9a-f]{7}(?:[0-9a-f]{33})?\b`)
	// progress lines tell of passing states, which differ from run to run.
	progress = regexp.MustCompile(`(?m)^(?:.*[◷●○].*| *about .* left, .*)\n`)
	timing   = regexp.MustCompile(`\b\d+(?:\.\d)?m?s\b|\d\d:\d\d:\d\d|storefront-\d+| +`)
)

// transcript makes what commands print the same in every run.
type transcript struct {
	*playground
	// commits holds the hash that the tutorial shows for each real one.
	commits map[string]string
}

func (r transcript) run(command string) string {
	shell := r.shell("-c", command)
	out, err := shell.CombinedOutput()
	if err != nil {
		out = fmt.Appendf(out, "(exit code %d)\n", shell.ProcessState.ExitCode())
	}
	r.noteCommits()
	text := commitHash.ReplaceAllStringFunc(progress.ReplaceAllString(string(out), ""), func(hash string) string { return r.commits[hash[:7]] })
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(text, "")
}

func (r transcript) noteCommits() {
	log, _ := r.repo.Git("rev-list", "--reverse", "HEAD") // it has a commit
	for i, hash := range strings.Fields(log) {
		r.commits[hash[:7]] = fmt.Sprintf("%x", sha256.Sum256([]byte{byte(i)}))[:7]
	}
}

// pause takes a reader's time: it lasts until the AppGraph has stood still for a while.
func (r transcript) pause() {
	const still = 4 * time.Second
	for last, now := "none", ""; now != last; {
		last = now
		time.Sleep(still)
		now, _ = r.Run("", "kubectl", "get", "appgraphs", "-o", "jsonpath={.items[*].metadata.resourceVersion}") // there may be no CRD yet
	}
}

// gist leaves out times, the numbers of runs, and the order of lines, in which apps that end together vary.
func gist(output string) []string {
	return slices.Sorted(strings.Lines(timing.ReplaceAllString(output, "")))
}

// follow does a step in the dashboard. The README's picture is of the moment before the approval.
func follow(dashboard *browser.Page, found []string) {
	name := found[step.SubexpIndex("click")]
	if name == "" {
		dashboard.Wait(found[step.SubexpIndex("shows")])
		return
	}
	if strings.HasPrefix(name, "Approve") {
		dashboard.Wait(name)
		dashboard.Screenshot("dashboard")
	}
	dashboard.Click(name)
}

func TestTheTutorialGoesAsItIsWritten(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in make test-full")
	}
	browser.Require(t)
	path := filepath.Join(stack.Root(), "docs", "tutorial.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	r, commands := transcript{p, map[string]string{}}, 0
	dashboard := browser.Open(t, p.dashboard)
	dashboard.Size(1360, 540)
	written := step.ReplaceAllStringFunc(string(page), func(block string) string {
		if !consoleBlock.MatchString(block) {
			follow(dashboard, step.FindStringSubmatch(block))
			return block
		}
		fresh := "```console\n"
		for _, entry := range strings.Split("\n"+consoleBlock.FindStringSubmatch(block)[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(strings.TrimSuffix(entry, "\n")+"\n", "\n")
			if strings.HasPrefix(command, "syncdag") {
				r.pause()
			}
			printed := r.run(command)
			if !*update && !slices.Equal(gist(printed), gist(shown)) {
				t.Errorf("$ %s\nprints:\n%s\nand the tutorial shows:\n%s", command, printed, shown)
			}
			fresh, commands = fresh+"$ "+command+"\n"+printed, commands+1
		}
		return fresh + "```"
	})
	if commands == 0 {
		t.Error("the tutorial has no commands")
	}
	if *update {
		if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

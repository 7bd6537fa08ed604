package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/test/stack"
)

var edges = []stack.Edge{{From: "shop-database", To: "shop-staging"}, {From: "shop-staging", To: "shop-production"}}

var releaseOfProduction = regexp.MustCompile(`shop-production +\S+ +Released`)

// story does nothing more after its first error.
type story struct {
	cluster  *stack.Stack
	repo     *stack.Repo
	observer *stack.Observer
	release  int
	err      error
}

func tell(ctx context.Context, cluster *stack.Stack) error {
	repo, err := cluster.NewExample("shop")
	if err != nil {
		return err
	}
	if err := makeProductionAChart(repo); err != nil {
		return err
	}
	s := &story{cluster: cluster, repo: repo, observer: cluster.Observe(ctx, nil), release: 1}
	s.adopt()
	s.promote()
	s.say("What happened, and who had a hand in it:")
	s.await("the last run to be recorded", func() bool {
		return len(releaseOfProduction.FindAllString(s.quietly("syncdag", "history"), -1)) == 2
	})
	s.show("syncdag", "history")
	if s.err != nil {
		return s.err
	}
	return s.judge()
}

// makeProductionAChart lays examples/shop-chart over the shop, which the tutorial uses as it is.
func makeProductionAChart(repo *stack.Repo) error {
	if _, err := repo.Git("rm", "-r", "--quiet", "apps/production.yaml", "workloads/production"); err != nil {
		return err
	}
	if err := os.CopyFS(repo.Dir, os.DirFS(filepath.Join(stack.Root(), "examples", "shop-chart"))); err != nil {
		return err
	}
	if err := repo.Replace(stack.ExampleURL, repo.URL); err != nil {
		return err
	}
	_, err := repo.Commit()
	return err
}

func (s *story) adopt() {
	s.say("A team has an app-of-apps, which Argo CD syncs by itself and in no order. Production is a chart, with its values in git.")
	s.quietly("kubectl", "apply", "-f", "root.yaml")
	for _, name := range []string{"shop-database", "shop-staging", "shop-production"} {
		s.await(name+" to be deployed", func() bool { return s.observer.Last(name).Ready.Order != 0 })
		s.quietly("kubectl", "wait", "--timeout=2m", "--for=jsonpath={.status.health.status}=Healthy", "application/"+name)
	}
	s.say("Three commands hand it to syncdag.")
	if fmt.Println("\n$ syncdag install"); s.err == nil {
		s.err = s.cluster.Install()
	}
	s.show("syncdag", "init")
	s.show("syncdag", "resume", "storefront")
	s.quietly("kubectl", "wait", "--timeout=2m", "--for=condition=Ordered", "appgraph/storefront")
}

func (s *story) promote() {
	s.say("The team adds a smoke test after staging, and an approval before production.")
	s.show("kubectl", "apply", "-f", "checks.yaml")
	s.show("kubectl", "patch", "appgraph", "storefront", "--type", "merge", "--patch-file", "gates.yaml")

	reviewed := s.commit()
	s.awaitGate(reviewed)
	s.show("syncdag", "status")

	s.say("While someone reviews that, the branch moves on.")
	newest := s.commit()
	s.awaitGate(newest)
	s.show("syncdag", "approve", "shop-production", "--revision", reviewed, "--reason", "reviewed")
	s.show("syncdag", "wait", "--revision", reviewed, "--app", "shop-production")
	if got := s.observer.Last("shop-production").Release; s.err == nil && got != s.release-1 {
		s.err = fmt.Errorf("production has release %d, and not the approved one", got)
	}

	s.say("Production has just what was approved. The newer commit asks for an approval of its own.")
	s.awaitGate(newest)
	s.show("syncdag", "approve", "shop-production", "--revision", newest)
	s.show("syncdag", "wait", "--revision", newest)
}

// commit changes every app, and waits until that has passed staging.
func (s *story) commit() string {
	if s.err != nil {
		return ""
	}
	s.release++
	err := s.repo.Replace(fmt.Sprintf(`release: "%d"`, s.release-1), fmt.Sprintf(`release: "%d"`, s.release))
	commit, failure := s.repo.Commit()
	if s.err = errors.Join(err, failure); s.err != nil {
		return ""
	}
	s.say("Commit " + commit[:7] + " changes every app. CI waits until it has passed staging.")
	s.show("syncdag", "wait", "--revision", commit[:7], "--app", "shop-staging")
	return commit[:7]
}

func (s *story) awaitGate(commit string) {
	s.await("the gate of production", func() bool {
		return strings.Contains(s.quietly("kubectl", "get", "appgraph"), "approve argocd/shop-production at "+commit)
	})
}

// judge leaves out the first release, which was auto-sync's.
func (s *story) judge() error {
	crossings := slices.DeleteFunc(s.observer.Crossings(edges, nil), func(crossing stack.Crossing) bool { return crossing.Release == 1 })
	wrong := stack.OutOfOrder(crossings)
	fmt.Printf("\nWatching the workloads: %d edges crossed, %d out of order.\n", len(crossings), len(wrong))
	if len(wrong) > 0 || len(crossings) != (s.release-1)*len(edges) {
		return fmt.Errorf("the release was incomplete or out of order: %v", wrong)
	}
	return nil
}

func (s *story) say(text string) {
	if s.err == nil {
		fmt.Println("\n#", text)
	}
}

func (s *story) show(name string, args ...string) {
	if s.err != nil {
		return
	}
	fmt.Println("\n$", name, strings.Join(args, " "))
	command := s.cluster.Command(name, args...)
	command.Dir, command.Stdout, command.Stderr = s.repo.Dir, os.Stdout, os.Stdout
	s.err = command.Run()
}

func (s *story) quietly(name string, args ...string) string {
	if s.err != nil {
		return ""
	}
	command := s.cluster.Command(name, args...)
	command.Dir = s.repo.Dir
	out, err := command.CombinedOutput()
	if err != nil {
		s.err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (s *story) await(what string, holds func() bool) {
	for deadline := time.Now().Add(3 * time.Minute); s.err == nil && !holds(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.err = errors.New("gave up waiting for " + what)
		}
	}
}

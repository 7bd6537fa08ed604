package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/test/stack"
)

var (
	addOns       = []string{"network", "ingress", "monitoring"}
	prodClusters = []string{"eu-1", "eu-2", "us-1", "us-2"}
)

// fleetStory loses the cluster eu-2, and later its canary.
type fleetStory struct {
	*story
	lost, canary *stack.Cluster
}

func tellOfFleet(ctx context.Context, cluster *stack.Stack) error {
	repo, err := cluster.NewExample("rings")
	if err != nil {
		return err
	}
	s := fleetStory{story: &story{cluster: cluster, repo: repo, observer: cluster.Observe(ctx, nil), release: 1}}
	s.canary, s.err = cluster.AddCluster("lab", "ring: canary")
	for _, name := range prodClusters {
		added, err := cluster.AddCluster(name, "ring: prod")
		if s.err = errors.Join(s.err, err); name == "eu-2" {
			s.lost = added
		}
	}
	s.adopt()
	s.releaseWithOneDown()
	s.undoBadRelease()
	s.cutCanaryOff(ctx)
	if s.err != nil {
		return s.err
	}
	return s.judge()
}

func workloadsOn(clusters ...string) (names []string) {
	for _, cluster := range clusters {
		for _, addOn := range addOns {
			names = append(names, addOn+"-"+cluster)
		}
	}
	return names
}

func (s fleetStory) awaitRelease(release int, clusters ...string) {
	for _, name := range workloadsOn(clusters...) {
		s.await(fmt.Sprint(name, " to have release ", release), func() bool {
			last := s.observer.Last(name)
			return last.Release == release && last.Ready.Order != 0
		})
	}
}

func (s fleetStory) awaitStatus(text string) {
	s.await("the status to say "+text, func() bool { return strings.Contains(s.quietly("syncdag", "status"), text) })
}

func (s fleetStory) adopt() {
	s.say("Three ApplicationSets put three add-ons on five clusters. Auto-sync updates all fifteen apps at once.")
	s.quietly("kubectl", "apply", "-f", "apps")
	s.awaitRelease(1, append(prodClusters, "lab")...)
	s.quietly("kubectl", "wait", "--timeout=2m", "--for=jsonpath={.status.health.status}=Healthy", "applications", "--all")
	if fmt.Println("\n$ syncdag install"); s.err == nil {
		s.err = s.cluster.Install()
	}
	s.quietly("syncdag", "init", "--name", "fleet")
	s.say("After `syncdag init`, the team adds two rings.")
	s.show("kubectl", "patch", "appgraph", "fleet", "--type", "merge", "--patch-file", "rings.yaml")
	s.show("syncdag", "resume", "fleet")
	s.quietly("kubectl", "wait", "--timeout=2m", "--for=condition=Ordered", "appgraph/fleet")
	s.awaitStatus("all 15 apps are released")
	s.show("syncdag", "status")
}

// push commits a replacement in every file, and tells Argo CD as a webhook would.
func (s fleetStory) push(replacements ...string) (commit string) {
	for pair := range slices.Chunk(replacements, 2) {
		s.err = errors.Join(s.err, s.repo.Replace(pair[0], pair[1]))
	}
	commit, err := s.repo.Commit()
	if s.err = errors.Join(s.err, err); s.err != nil {
		return ""
	}
	s.quietly("kubectl", "annotate", "--overwrite", "applications", "--all", "argocd.argoproj.io/refresh=normal")
	return commit[:7]
}

func (s fleetStory) releaseWithOneDown() {
	s.lost.Refuse()
	commit := s.push(`release: "1"`, `release: "2"`)
	s.say("Cluster eu-2 is down, and commit " + commit + " changes every add-on. The canary takes it, and soaks.")
	s.awaitStatus("waits for a person to approve ring:prod")
	s.say("One approval serves all of prod.")
	s.show("syncdag", "approve", "ring:prod")
	s.awaitRelease(2, "eu-1", "us-1", "us-2")
	s.awaitStatus("all is released but")
	s.show("syncdag", "status")
	s.say("The cluster returns, and catches up in order.")
	s.err = errors.Join(s.err, s.lost.Restore())
	s.awaitRelease(2, "eu-2")
	s.awaitStatus("all 15 apps are released")
	s.show("syncdag", "status")
}

func (s fleetStory) undoBadRelease() {
	const good, bad = "  name: ingress\n  annotations:\n", "  name: ingress\n  annotations:\n    " + stack.Fails + ": \"true\"\n"
	commit := s.push(`release: "2"`, `release: "3"`, good, bad)
	s.say("Commit " + commit + " breaks ingress. The canary fails, and is rolled back, dependents first.")
	s.await("the rollback to reach network-lab", func() bool {
		return strings.Contains(s.quietly("syncdag", "why", "network-lab"), "was rolled back")
	})
	s.awaitRelease(2, "lab")
	s.show("syncdag", "status")
	commit = s.push(`release: "3"`, `release: "2"`, bad, good)
	s.say("Commit " + commit + " reverts it, and all goes on with no person.")
	s.awaitStatus("all 15 apps are released")
	s.show("syncdag", "status")
}

// cutCanaryOff closes the canary's port as its network takes release 4.
func (s fleetStory) cutCanaryOff(ctx context.Context) {
	s.cluster.Observe(ctx, func(name string, rollout stack.Rollout) {
		if name == "network-lab" && rollout.Release == 4 {
			s.canary.Refuse()
		}
	})
	commit := s.push(`release: "2"`, `release: "4"`)
	s.say("Commit " + commit + " has a network plugin that cuts its cluster off. Argo CD's status does not show that, but a probe does.")
	s.awaitStatus("may have cut it off")
	s.show("syncdag", "status")
	s.say("It has cost one cluster, and prod is not even asked.")
}

func (s fleetStory) judge() error {
	var edges []stack.Edge
	var groups [][]string
	for _, cluster := range prodClusters {
		names := workloadsOn(cluster)
		groups, edges = append(groups, names), append(edges, stack.Edge{From: "ingress-lab", To: names[0]}, stack.Edge{From: names[0], To: names[1]}, stack.Edge{From: names[0], To: names[2]})
	}
	crossings := slices.DeleteFunc(s.observer.Crossings(edges, nil), func(crossing stack.Crossing) bool { return crossing.Release == 1 })
	wrong, most := stack.OutOfOrder(crossings), s.observer.MostAtOnce(groups, 2)
	reachedProd := slices.ContainsFunc(crossings, func(crossing stack.Crossing) bool { return crossing.Release > 2 })
	inReverse := s.rollback("ingress-lab").Ready.Order < s.rollback("network-lab").Changed.Order
	fmt.Printf("\nWatching the workloads: %d edges crossed, %d out of order, at most %d clusters of prod at a time.\n", len(crossings), len(wrong), most)
	if len(wrong) > 0 || most > 2 || reachedProd || !inReverse {
		return fmt.Errorf("out of order: %v; a bad release reached prod: %t; the first was undone in reverse: %t", wrong, reachedProd, inReverse)
	}
	return nil
}

// rollback is a workload's last return to release 2.
func (s fleetStory) rollback(name string) stack.Rollout {
	for _, rollout := range slices.Backward(s.observer.Rollouts(name)) {
		if rollout.Release == 2 {
			return rollout
		}
	}
	return stack.Rollout{}
}

package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// namedFleet has the status of a shop whose clusters are given by URL. The release has passed eu-1, and failed on us-1.
func namedFleet(t *testing.T) client.WithWatch {
	shop := scene.NewShop(t, "clusterLabel: site, rings: [{name: first, apps: {names: [staging]}}, {name: last, apps: {names: [prod]}}]")
	for app, site := range map[string]string{"staging": "eu-1", "prod": "us-1"} {
		destination := argoapi.Destination{Server: "https://" + app + ".example.com"}
		shop.Named(app).Labels = map[string]string{"site": site}
		shop.Named(app).Spec.Destination, shop.Named(app).Status.Sync.ComparedTo.Destination = destination, destination
	}
	shop.Settle()
	shop.Failing = "prod"
	shop.Push("staging", "prod")
	appGraph := shop.AppGraph.DeepCopy()
	appGraph.Status = shop.Stored()
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph).Build()
}

// saidBy runs a command on a cluster, and returns its output and its error with single spaces.
func saidBy(t *testing.T, cluster client.WithWatch, build func(*cli) *cobra.Command, args string) string {
	var said bytes.Buffer
	command := build(&cli{stdout: &said, stderr: &said, connected: cluster})
	command.SetArgs(strings.Fields(args))
	command.SetErr(&said)
	command.SilenceUsage = true
	_ = command.ExecuteContext(t.Context()) // it prints the error
	return strings.Join(strings.Fields(said.String()), " ")
}

func TestStatusShowsWhichVersionRunsOnWhichCluster(t *testing.T) {
	cluster := namedFleet(t)
	for args, want := range map[string]string{
		"--by-cluster": "CLUSTER RING STATE prod staging eu-1 first Released - 0000001 us-1 last Failed 0000000 (failed: 0000001) -",
		"--by-cluster -o json": `{ "name": "us-1", "destination": "https://prod.example.com", "ring": "last", "state": "Failed", ` +
			`"apps": [ { "name": "argocd/prod", "addOn": "prod", "version": "0000000", "state": "Failed", "failedVersion": "0000001" } ] }`,
		"--by-cluster --apps": "none of the others can be",
		"":                    "syncdag skip g --cluster us-1 --reason TEXT",
	} {
		said := saidBy(t, cluster, (*cli).status, args)
		if !strings.Contains(said, want) {
			t.Errorf("status %s: want %q in %q", args, want, said)
		}
		if !strings.Contains(args, "json") && strings.Contains(said, "example.com") {
			t.Errorf("status %s has a URL: %q", args, said)
		}
	}
}

func TestSkipTakesAClustersNameAndStoresItsDestination(t *testing.T) {
	cluster := namedFleet(t)
	skipped := func() (clusters string) {
		appGraph := &v1alpha1.AppGraph{}
		if err := cluster.Get(t.Context(), client.ObjectKey{Namespace: "argocd", Name: "g"}, appGraph); err != nil {
			t.Fatal(err)
		}
		for _, skip := range appGraph.Spec.Skip {
			clusters += skip.Cluster
		}
		return clusters
	}
	for _, step := range []struct{ args, says, skipped string }{
		{"--cluster us-2 --reason down", "no cluster us-2; the nearest name is us-1", ""},
		{"--cluster us-1 --reason down", "nothing waits for us-1", "https://prod.example.com"},
		{"--cluster https://prod.example.com --reason down", "nothing waits for", "https://prod.example.com"},
		{"--cluster us-1 --undo", "waits for it again", ""},
	} {
		if said := saidBy(t, cluster, (*cli).skip, step.args); !strings.Contains(said, step.says) || skipped() != step.skipped {
			t.Errorf("skip %s says %q and leaves %q, want %q and %q", step.args, said, skipped(), step.says, step.skipped)
		}
		if said := saidBy(t, cluster, (*cli).status, ""); strings.Contains(said, "! nothing waits for us-1: down") != (step.skipped != "") {
			t.Errorf("after skip %s, status says %q", step.args, said)
		}
	}
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

// gated is an AppGraph whose app has been asked about a first release, and has some on offer. The last is at its gate.
func gated(app string, first int64, releases ...int64) *v1alpha1.AppGraph {
	asking := &v1alpha1.Asking{FirstRelease: first}
	for _, release := range releases {
		asking.Release, asking.AskedFor = release, []string{strings.Repeat("abcdef"[release:release+1], 40)}
		asking.Offers = append(asking.Offers, v1alpha1.Offer{Release: release, Revisions: asking.AskedFor})
	}
	appGraph := &v1alpha1.AppGraph{Status: v1alpha1.AppGraphStatus{Apps: []v1alpha1.AppStatus{{Name: app, Approval: asking}}}}
	appGraph.Namespace, appGraph.Name = "argocd", "shop"
	return appGraph
}

// takingApprovals notes the release of an Approval, and ends the command there.
func takingApprovals(appGraph *v1alpha1.AppGraph, answered *int64) client.WithWatch {
	create := func(_ context.Context, _ client.WithWatch, object client.Object, _ ...client.CreateOption) error {
		if approval, isApproval := object.(*v1alpha1.Approval); isApproval {
			*answered = approval.Spec.Release
		}
		return errors.New("no controller counts it")
	}
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph).WithInterceptorFuncs(interceptor.Funcs{Create: create}).Build()
}

func TestAnAnswerIsOnlyForTheReleaseThatIsMeant(t *testing.T) {
	afterSync := gated("argocd/web", 1, 2)
	afterSync.Status.Apps[0].Approval.Release = 1
	for _, test := range []struct {
		appGraph *v1alpha1.AppGraph
		command  string
		answered int64
		says     string
	}{
		{gated("argocd/web", 1, 1), "web", 1, ""},
		{gated("argocd/web", 1, 1, 2), "web --release 1", 1, "also on offer: ccccccc (release 2)"},
		{gated("argocd/web", 1, 1, 2), "web", 0, "\n  syncdag approve web --release 1  # bbbbbbb"},
		{gated("argocd/web", 1, 1, 2), "web --reject --reason it's --token secret", 0, `approve web --release 2 --reason='it'\''s' --reject  #`},
		{gated("argocd/web", 1, 1, 2), "web --dry-run --context prod", 0, "exactly this: syncdag approve web --release 2 --context=prod\n"},
		{gated("argocd/web", 1, 2), "web", 0, "had release 1 at its gate, and now has another"},
		{gated("argocd/web", 1, 2), "web --release 1", 0, "cannot be approved at release 1"},
		{gated("argocd/web", 1, 1), "web --revision=", 0, "--revision a commit"},
		{gated("ring:prod", 1, 1, 2), "ring:prod", 0, "syncdag approve ring:prod --graph shop --release 1"},
		{afterSync, "web", 0, "several releases on offer"},
	} {
		var said bytes.Buffer
		var answered int64
		root := (&cli{stdout: &said, stderr: &said, connected: takingApprovals(test.appGraph, &answered)}).root()
		root.SetArgs(strings.Fields("approve " + test.command))
		if err := root.ExecuteContext(t.Context()); err != nil {
			said.WriteString(err.Error())
		}
		if answered != test.answered || !strings.Contains(said.String(), test.says) {
			t.Errorf("approve %s answers for release %d, want %d and %q in:\n%s", test.command, answered, test.answered, test.says, &said)
		}
	}
}

func TestAPersonAtATerminalIsAskedWhichRelease(t *testing.T) {
	for typed, want := range map[string]int64{"1\n": 1, "2\n": 2, "\n": 0, "y\n": 0, "3\n": 0} {
		var said bytes.Buffer
		var answered int64
		appGraph := gated("argocd/web", 1, 1, 2)
		c := &cli{stdin: strings.NewReader(typed), stderr: &said, connected: takingApprovals(appGraph, &answered)}
		err := (&approver{cli: c, app: "argocd/web", mayAsk: true, appGraph: appGraph, record: appGraph.Status.Apps[0]}).answerAppGraph(t.Context())
		if answered != want || !strings.Contains(said.String(), "Approve which? [1/2]") {
			t.Errorf("%q answers for release %d, want %d: %v\n%s", typed, answered, want, err, &said)
		}
	}
}

package review

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

// expand turns the commit $2 into 2222…, and GIT into a source's repository and branch.
func expand(text string) string {
	for digit := range 10 {
		text = strings.ReplaceAll(text, fmt.Sprint("$", digit), `"`+strings.Repeat(fmt.Sprint(digit), 40)+`"`)
	}
	return strings.NewReplacer("GIT", "repoURL: 'https://git.example.com/shop.git', targetRevision: main",
		"MAIN", "'git.example.com/shop main'", "CHART", "repoURL: 'https://charts.example.com', chart: shop").Replace(text)
}

func parsed[T any](t *testing.T, fields string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.Unmarshal([]byte("{"+expand(fields)+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// scene is a cluster as a review finds it.
type scene struct {
	spec string
	// records are sorted, apps hold a name and then their fields, and releases their spec and status.
	records, apps, releases []string
	// asks is the app or ring, release the one to review, and forbidden the kinds that may not be read.
	asks      string
	release   int64
	forbidden string
	sees      func(string) bool
}

func (s scene) objects(t *testing.T) (objects []client.Object) {
	for _, text := range s.apps {
		name, fields, _ := strings.Cut(text, " ")
		app := parsed[argoapi.Application](t, fields)
		app.Namespace, app.Name = "argocd", name
		objects = append(objects, app)
	}
	for _, text := range s.releases {
		release := parsed[v1alpha1.Release](t, text)
		release.Namespace, release.Name = "argocd", fmt.Sprint("shop-", release.Spec.Number)
		release.Labels = map[string]string{v1alpha1.LabelGraph: "shop", v1alpha1.LabelRelease: fmt.Sprint(release.Spec.Number)}
		objects = append(objects, release)
	}
	return objects
}

func (s scene) reader(objects []client.Object) client.Reader {
	check := func(object any) error {
		if kind := fmt.Sprintf("%T", object); s.forbidden != "" && strings.Contains(kind, "."+s.forbidden) {
			return apierrors.NewForbidden(schema.GroupResource{Resource: s.forbidden}, "", errors.New("no right"))
		}
		return nil
	}
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			if err := check(object); err != nil {
				return err
			}
			return c.Get(ctx, key, object)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if err := check(list); err != nil {
				return err
			}
			return c.List(ctx, list, options...)
		},
	}).Build()
}

// review takes each app's present spec for its released one, unless its record has another.
func (s scene) review(t *testing.T, more ...client.Object) *Review {
	t.Helper()
	appGraph := parsed[v1alpha1.AppGraph](t, "metadata: {name: shop, namespace: argocd}, spec: {selector: {}, "+s.spec+"}")
	for _, record := range s.records {
		appGraph.Status.Apps = append(appGraph.Status.Apps, *parsed[v1alpha1.AppStatus](t, record))
	}
	objects := s.objects(t)
	for _, object := range objects {
		switch typed := object.(type) {
		case *argoapi.Application:
			if record := appGraph.Status.Record(typed.ID()); record != nil && record.Spec == "" {
				record.Spec = typed.SpecHash()
			}
		case *v1alpha1.Release:
			appGraph.Status.LastRelease = typed.Spec.Number
		}
	}
	offer, err := Named(*appGraph.Status.Record(s.asks), "", s.release)
	if err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), s.reader(append(objects, more...)), Question{AppGraph: appGraph, App: s.asks, Offer: offer, Sees: s.sees})
}

// wantLines looks for each part after the one before it. One that begins with "NOT " must be nowhere.
func wantLines(t *testing.T, lines []string, parts ...string) {
	t.Helper()
	whole := strings.ReplaceAll(strings.Join(lines, "\n"), "argocd/", "") + "\n"
	rest := whole
	for _, part := range parts {
		if unwanted, isUnwanted := strings.CutPrefix(part, "NOT "); isUnwanted {
			if strings.Contains(whole, unwanted) {
				t.Errorf("%q is in:\n%s", unwanted, whole)
			}
			continue
		}
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Errorf("%q is missing or misplaced in:\n%s", part, whole)
			continue
		}
		rest = after
	}
}

const (
	stagingThenProd = `dependencies: [{apps: {names: [prod]}, dependsOn: {names: [staging]}}], overrides: [
	  {apps: {names: [staging]}, after: [{template: soak}]}, {apps: {names: [prod]}, before: [{template: approve, approvers: {count: 2}}]}]`
	failedSoak = "outcome: Failed, message: 'failed its gate soak: is Degraded'"
)

func releaseWith(number int, apps ...string) string {
	status := "outcome: Running"
	if apps != nil {
		status = "outcome: Superseded, runs: [{apps: [{" + strings.Join(apps, "}, {") + "}]}]"
	}
	return fmt.Sprintf("spec: {number: %d, commits: [{source: MAIN, revision: $%[1]d}]}, status: {%s}", number, status)
}

// shop has release 4 at the gate of prod, which has release 2. Release 3 has failed in staging, and so has the unrelated app mail.
func shop() scene {
	return scene{
		spec: stagingThenProd, asks: "argocd/prod", release: 4,
		apps: []string{
			"mail spec: {source: {GIT, path: mail}}",
			"prod spec: {source: {GIT, path: prod}}, status: {sync: {revision: $4}, resources: [{kind: Deployment, name: shop, status: OutOfSync}]}",
			"staging spec: {source: {GIT, path: staging}}, status: {history: [{id: 0, revision: $3}]}",
		},
		records: []string{
			"name: argocd/mail, state: Failed, failure: {release: 3, message: mail is broken}",
			"name: argocd/prod, revisions: [$2], approval: {release: 4, askedFor: [$4], lastPassed: 2}",
			"name: argocd/staging, state: Released, revisions: [$4]",
		},
		releases: []string{
			releaseWith(1, "name: argocd/staging, revisions: [$1], "+failedSoak),
			releaseWith(2, "name: argocd/prod, revisions: [$2], outcome: Released"),
			releaseWith(3, "name: argocd/staging, revisions: [$3], "+failedSoak),
			releaseWith(4),
		},
	}
}

const hotfix = "name: argocd/prod, revisions: [$2], approval: {release: 4, askedFor: [$4], lastPassed: 2, hotfix: {by: oncall (proven), reason: INC-1}}"

func TestAReviewTellsWhatCameBeforeTheGate(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*scene)
		want []string
	}{
		"a release that mends a failed one": {func(*scene) {}, []string{
			"prod: to approve 4444444; released 2222222; this is release 4", "✖ release 3 (3333333): staging failed its gate soak: is Degraded",
			"✔ release 4: staging passed soak", "commit 4444444\n  commit 3333333", "differs: Deployment shop", "signed so far by nobody (0 of 2)",
			"NOT release 1", "NOT mail", "NOT hotfix", "NOT never ran", "NOT not shown"}},
		"a hotfix that contains a failed commit": {func(s *scene) {
			s.records[1], s.records[2] = hotfix, "name: argocd/staging, state: Failed, revisions: [$2]"
		}, []string{"! a hotfix, asked for by oncall (proven): INC-1", "it skips staging (soak), which has failed", "! staging never ran 4444444\n",
			"✖ release 3 (3333333): staging failed", "○ release 4: staging has no verdict from soak", "NOT ✔"}},
		"a failure whose run has not ended": {func(s *scene) {
			s.records[1], s.records[2] = hotfix, "name: argocd/staging, state: Failed, failure: {release: 4, revision: '4444444', message: is Degraded}"
		}, []string{"✖ release 3", "✖ release 4 (4444444): staging is Degraded", "NOT no verdict"}},
		"a retry": {func(s *scene) {
			s.releases[3] = releaseWith(4, "name: argocd/staging, revisions: [$4], "+failedSoak)
		}, []string{"✖ release 4", "✔ release 4"}},
		"after a rejection, the history tells what is deployed": {func(s *scene) {
			s.records[1] = "name: argocd/prod, revisions: [$2], approval: {release: 4, askedFor: [$4]}"
		}, []string{"✖ release 3", "NOT release 1"}},
		"a change to prod alone": {func(s *scene) { s.records[2] += ", lastSynced: '3333333'" },
			[]string{"○ release 4: staging had nothing to change, so soak did not run", "NOT ✔"}},
		"staging is skipped": {func(s *scene) { s.records[2] = "name: argocd/staging, state: Waiting, passedOver: true" },
			[]string{"staging never ran 4444444", "release 4: staging has no verdict", "NOT ✔"}},
		"staging follows another branch": {func(s *scene) {
			s.apps[2] = "staging spec: {source: {repoURL: 'https://git.example.com/shop', targetRevision: next}}, status: {history: [{id: 12, revision: $9}]}"
			s.records[2] = "name: argocd/staging, state: Released, revisions: [$9]"
		}, []string{"staging never ran 4444444, as far as Argo CD's history goes back"}},
		"a chart's version that staging has left out": {func(s *scene) {
			s.apps[1] = "prod spec: {sources: [{CHART, targetRevision: 1.2.0}, {GIT, ref: values}]}"
			s.apps[2] = "staging spec: {sources: [{CHART, targetRevision: 1.3.0}, {GIT, ref: values}]}"
			s.records[1] = "name: argocd/prod, revisions: [1.1.0, $2], approval: {release: 4, askedFor: [1.2.0, $4], lastPassed: 2}"
			s.records[2] = "name: argocd/staging, state: Released, revisions: [1.3.0, $4]"
		}, []string{"staging never ran 1.2.0 of chart shop of charts.example.com", "source charts.example.com shop 1.2.0 at 1.2.0", "NOT never ran 4"}},
		"only this release's signatures": {func(s *scene) {
			s.records[1] = `name: argocd/prod, revisions: [$2], approval: {release: 4, askedFor: [$4], offers: [{release: 3, revisions: [$3]}],
			  signatures: [{by: first, release: 4}, {by: other, release: 3}]}`
		}, []string{"signed so far by first (1 of 2)", "also on offer: 3333333 (release 3)", "NOT other"}},
		"signatures by both ways in": {func(s *scene) {
			s.records[1] = `name: argocd/prod, revisions: [$2], approval: {release: 4, askedFor: [$4],
			  signatures: [{by: first, release: 4}, {by: other, release: 4, inArgoCD: true}]}`
		}, []string{"by first (1 of 2), and by other in Argo CD (1 of 2); those do not add up"}},
		"an earlier run that has not ended": {func(s *scene) { s.releases[2] = releaseWith(3) }, []string{"not shown: some verdicts on release 3"}},
		"with no right to Releases":         {func(s *scene) { s.forbidden = "Release" }, []string{"not shown: verdicts on earlier releases"}},
		"with no right to Applications": {func(s *scene) { s.forbidden = "Application" }, []string{
			"✖ release 3 (3333333): staging failed", "mail is broken", "you may not read the Application", "not shown: which apps come before it"}},
		"for someone who sees only prod": {func(s *scene) { s.sees = func(app string) bool { return app == "argocd/prod" } },
			[]string{"✖ release 3 (3333333): staging failed\n", "NOT Degraded"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop()
			c.edit(&s)
			wantLines(t, s.review(t).Lines(), c.want...)
		})
	}
}

func TestNoFailureIsLostAmongManyVerdicts(t *testing.T) {
	s := shop()
	s.release, s.records[1] = 40, "name: argocd/prod, revisions: [$2], approval: {release: 40, askedFor: [$4]}"
	s.releases = s.releases[:3]
	for number := 4; number < 40; number++ {
		s.releases = append(s.releases, fmt.Sprintf("spec: {number: %d}, status: {runs: [{apps: [{name: argocd/staging, outcome: Released}]}]}", number))
	}
	wantLines(t, s.review(t).Lines(), "✖ release 3 ", "✔ release 40", "and 18 more verdicts")
}

func TestTheSpecChangesFromWhatToWhat(t *testing.T) {
	const (
		before = "{CHART, targetRevision: 1.1.0, helm: {valuesObject: {replicas: 2, db: {password: hunter2}}, parameters: [{name: tier, value: small}]}}"
		after  = "{CHART, targetRevision: 1.2.0, helm: {valuesObject: {replicas: 3, db: {password: hunter3}}, parameters: [{name: tier, value: large}]}}"
	)
	changes := []string{"source.helm.parameters[tier].value: small → large", "source.helm.valuesObject.db.password: changed (hidden)",
		"source.helm.valuesObject.replicas: 2 → 3", "source.targetRevision: 1.1.0 → 1.2.0", "NOT hunter"}
	released := parsed[argoapi.Application](t, "spec: {source: "+before+"}")
	sources, _ := released.Spec.Source.MarshalJSON()
	stored := parsed[v1alpha1.EarlierSpec](t, "metadata: {name: earlier, namespace: argocd}, app: argocd/prod")
	stored.Hash, stored.Sources = released.SpecHash(), "["+string(sources)+"]"
	for name, c := range map[string]struct {
		app, forbidden string
		sees           func(string) bool
		want           []string
	}{
		"by an EarlierSpec": {app: "spec: {source: " + after + "}", want: append(changes, "NOT destination")},
		"by the last operation": {app: "spec: {source: " + after + "}, status: {operationState: {operation: {sync: {source: " + before + "}}}}",
			forbidden: "EarlierSpec", want: changes},
		"by neither": {app: "spec: {source: " + after + "}", forbidden: "EarlierSpec", want: []string{"not shown: what has changed in its spec"}},
		"with its destination": {app: "spec: {source: " + after + ", destination: {name: eu, namespace: shop}}",
			want: append([]string{`changes; it now goes to namespace "shop" of eu`}, changes...)},
		"with a new sync option": {want: []string{"syncPolicy.syncOptions (added): (none) → Force=true"}, app: "spec: {source: " + after +
			", syncPolicy: {syncOptions: [Prune=false, Force=true]}}, status: {operationState: {operation: {initiatedBy: {username: " + argoapi.Username +
			"}, info: [{name: " + argoapi.InfoRun + ", value: uid/1}], sync: {syncOptions: [Prune=false]}}}}"},
		"not for who may not read the app": {app: "spec: {source: " + after + "}", forbidden: "Application", want: []string{"NOT small", "NOT large"}},
		"not for who is not to see it": {app: "spec: {source: " + after + "}", sees: func(string) bool { return false },
			want: []string{"you may not read the Application", "NOT small", "NOT large"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop()
			s.apps[1], s.forbidden, s.sees = "prod "+c.app, c.forbidden, c.sees
			s.records[1] += ", spec: '" + released.SpecHash() + "'"
			wantLines(t, s.review(t, stored.DeepCopy()).Lines(), c.want...)
		})
	}
}

func TestAnEarlierAppThatHasBrokenSinceIsNamed(t *testing.T) {
	s := shop()
	wantLines(t, s.review(t).Lines(), "NOT Degraded now")
	s.apps[2] = "staging spec: {source: {GIT, path: staging}}, status: {health: {status: Degraded}}"
	wantLines(t, s.review(t).Lines(), "! staging is Degraded now")
}

// fleetOfFive has release 4 at the gate of the ring prod. Release 3 has failed on both canaries.
func fleetOfFive() scene {
	s := scene{asks: "ring:prod", release: 4, spec: `rings: [{name: canary, apps: {names: [net-c1, net-c2]}, after: [{template: soak}]},
	  {name: prod, apps: {names: ['net-p*']}, before: [{template: resource}, {template: approve}]}]`}
	for _, cluster := range []string{"c1", "c2", "p1", "p2", "p3"} {
		s.apps = append(s.apps, fmt.Sprintf("net-%s spec: {source: {GIT, path: net}, destination: {name: %[1]s}}, status: {sync: {revision: $4}}", cluster))
		standing := map[string]string{"c": "ring: canary, state: Released, revisions: [$4]", "p": "ring: prod, state: Waiting, revisions: [$2]"}[cluster[:1]]
		s.records = append(s.records, fmt.Sprintf("name: argocd/net-%s, cluster: %[1]s, addOn: net, %s", cluster, standing))
	}
	s.records = append(s.records, "name: 'ring:canary', state: Released",
		"name: 'ring:prod', revisions: [$2], approval: {release: 4, askedFor: [$4], lastPassed: 2}")
	const failed = ", revisions: [$3], outcome: Failed, message: is Degraded"
	s.releases = []string{releaseWith(3, "name: argocd/net-c1"+failed, "name: argocd/net-c2"+failed), releaseWith(4)}
	return s
}

func TestAReviewOfARing(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*scene)
		want []string
	}{
		"sums clusters up": {func(*scene) {}, []string{"✖ release 3 (3333333): net-c1, and its like on 1 more cluster, is Degraded",
			"✔ release 4: ring:canary passed soak", "✔ release 4: ring:prod passed resource", "commit 4444444",
			"net: 3 of 3 clusters, from 2222222 to 4444444; shown for net-p1", "NOT never ran"}},
		"tells a cluster apart that is further behind": {func(s *scene) { s.records[4] = strings.Replace(s.records[4], "$2", "$1", 1) },
			[]string{"net: 2 of 3 clusters, from 2222222 to 4444444 (p1, p2)", "net: 1 of 3 clusters, from 1111111 to 4444444 (p3)"}},
		"has an earlier release's commit, and not the newest": {func(s *scene) {
			s.release, s.records[6] = 3, "name: 'ring:prod', revisions: [$2], approval: {offers: [{release: 3, revisions: [$3]}], lastPassed: 2}"
		}, []string{"from 2222222 to 3333333", "those listed are of release 4", "NOT 4444444"}},
		"has that commit also where the history lacks its release": {func(s *scene) {
			s.release, s.records[6] = 3, "name: 'ring:prod', revisions: [$2], approval: {offers: [{release: 3, revisions: [$3]}], lastPassed: 2}"
			s.releases = s.releases[1:]
		}, []string{"net: 3 of 3 clusters, from 2222222 to 3333333", "NOT 4444444"}},
		"calls a cluster by its name": {func(s *scene) {
			s.records[4] = strings.Replace(s.records[4], "$2", "$1", 1) + ", clusterName: eu-3"
		}, []string{"net: 1 of 3 clusters, from 1111111 to 4444444 (eu-3)"}},
		"names a chart's version that the canary lacks": {func(s *scene) {
			s.apps[0] = "net-c1 spec: {source: {CHART, targetRevision: 1.1.0}, destination: {name: c1}}"
			s.apps[2] = "net-p1 spec: {source: {CHART, targetRevision: 2.0.0}, destination: {name: p1}}, status: {sync: {revision: 2.0.0}}"
		}, []string{"ring:canary never ran 2.0.0 of chart shop", "net: 1 of 3 clusters, from 2222222 to 2.0.0 (p1)"}},
		"a hotfix skips the rings' gates": {func(s *scene) {
			s.asks, s.records[5], s.records[6] = "argocd/net-p1", "name: 'ring:canary', state: Running, gate: soak", "name: 'ring:prod', state: Waiting"
			s.records[2] += ", approval: {release: 4, askedFor: [$4], hotfix: {by: oncall, reason: INC-1}}"
		}, []string{"it skips ring:canary (soak), which is at its gate soak", "it skips ring:prod (resource, approve), which is waiting"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := fleetOfFive()
			c.edit(&s)
			wantLines(t, s.review(t).Lines(), c.want...)
		})
	}
}

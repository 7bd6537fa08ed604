package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/view/extension"
	"github.com/syncdag/syncdag/internal/view/extension/setup"
	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/test/browser"
	"github.com/syncdag/syncdag/test/stack"
)

// argoCDUI is a world whose Argo CD has the extension. Argo CD has one such setting, so there can be only one at a time.
type argoCDUI struct {
	*world
	server *stack.ArgoCDServer
	// backend is a controller that does not lead, and address where it listens.
	backend *stack.Process
	address string
}

// serveExtension installs the controller's side.
func (w *world) serveExtension() *argoCDUI {
	w.Helper()
	objects, err := deploy.Objects(deploy.Options{Extension: true})
	w.must(err)
	for _, object := range objects {
		if strings.HasPrefix(object.GetName(), extension.Name) {
			w.must(cluster.Client.Create(w.Context(), object))
			w.Cleanup(func() {
				_, _ = cluster.Run("", "kubectl", "delete", "-n", object.GetNamespace(), object.GetKind(), object.GetName())
			})
		}
	}
	ui := &argoCDUI{world: w}
	ui.backend, ui.address, err = cluster.StartStandby()
	w.must(err)
	w.Cleanup(ui.backend.Kill)
	w.eventually("the secrets", func() bool { return ui.secret(extension.Act) != "" })
	return ui
}

func (ui *argoCDUI) secret(access extension.Access) string {
	secret := &corev1.Secret{}
	ui.must(cluster.Client.Get(ui.Context(), client.ObjectKey{Namespace: "argocd", Name: extension.Name}, secret))
	return string(secret.Data[access.Key])
}

// renderArgoCD is Argo CD's own manifests, with the component that `syncdag extension` prints.
func (w *world) renderArgoCD() string {
	w.Helper()
	manifests, err := stack.ArgoCDManifests()
	w.must(err)
	folder := w.TempDir()
	w.must(os.Mkdir(filepath.Join(folder, "syncdag"), 0o750))
	w.must(os.WriteFile(filepath.Join(folder, "syncdag", "kustomization.yaml"), []byte(w.tool("syncdag", "extension")), 0o600))
	w.must(os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte("resources: ["+manifests+"]\ncomponents: [syncdag]\nnamespace: argocd"), 0o600))
	return w.tool("kustomize", "build", "--load-restrictor", "LoadRestrictionsNone", folder)
}

// startArgoCD gives the stack's Argo CD the rendered settings and script. Each user may get the world's apps, and has the role given.
func (ui *argoCDUI) startArgoCD(roles map[string]string) {
	ui.Helper()
	rendered := ui.renderArgoCD()
	data := map[string]map[string]string{}
	for _, configMap := range allOfKind[corev1.ConfigMap](ui.world, rendered, "ConfigMap") {
		data[configMap.Name] = configMap.Data
	}
	deployments := allOfKind[appsv1.Deployment](ui.world, rendered, "Deployment")
	pod := deployments[slices.IndexFunc(deployments, func(d appsv1.Deployment) bool { return d.Name == "argocd-server" })].Spec.Template.Spec
	ui.wantText(fmt.Sprint(pod.Containers[0].VolumeMounts, data["argocd-cmd-params-cm"]), "/tmp/extensions/syncdag", "/app/config/tls", setup.ProxySetting+":true")
	script := data[extension.Name][setup.ScriptFile]
	if !strings.HasSuffix(script, setup.Script()) {
		ui.Error("Kustomize has changed the script, so `syncdag check` would take it for another version")
	}
	ui.must(cluster.MountInArgoCD("syncdag", setup.ScriptFile, script))

	service := setup.Place{ControllerNamespace: "syncdag"}.URL()
	for _, name := range []string{"argocd-cm", "argocd-rbac-cm"} {
		patch, err := json.Marshal(corev1.ConfigMap{Data: data[name]})
		ui.must(err)
		ui.tool("kubectl", "patch", "configmap", name, "-p", strings.ReplaceAll(string(patch), service, "http://"+ui.address))
	}
	ui.Cleanup(func() {
		ui.kubectl(fmt.Sprintf(`patch configmap argocd-cm -p {"data":{%q:null,%q:null}}`, extension.View.Setting(), extension.Act.Setting()))
	})
	for user, role := range roles {
		ui.must(cluster.AddArgoCDUser(ui.full(user), ui.expand("p, @-"+user+", applications, get, @/*, allow\ng, @-"+user+", "+role)))
	}
	var err error
	ui.server, err = cluster.StartArgoCDServer()
	ui.must(err)
	ui.Cleanup(ui.server.Kill)
}

// through calls the proxy as a user's browser would on the page of an app. route is as in "GET syncdag/view".
func (ui *argoCDUI) through(user, app, route, body string, further http.Header) string {
	ui.Helper()
	session, err := ui.server.SignIn(ui.full(user))
	ui.must(err)
	header := http.Header{"Argocd-Application-Name": {"argocd:" + ui.full(app)}, "Argocd-Project-Name": {ui.id}}
	for name, values := range further {
		header[name] = values
	}
	method, path, _ := strings.Cut(ui.expand(route), " ")
	status, answer, err := session.Call(method, "/extensions/"+path, body, header)
	ui.must(err)
	return fmt.Sprint(status, " ", answer)
}

// verdict is what the page sends for the release at the gate of prod.
func (ui *argoCDUI) verdict() string {
	ui.Helper()
	var detail live.Detail
	answer := ui.through("viewer", "prod", "GET syncdag/app?id=argocd/@-prod", "", nil)
	if json.Unmarshal([]byte(strings.TrimPrefix(answer, "200 ")), &detail) != nil || len(detail.Offers) == 0 {
		ui.Fatal(answer)
	}
	action, err := json.Marshal(live.Action{App: ui.appID("prod"), Target: detail.Offers[len(detail.Offers)-1].Target})
	ui.must(err)
	return string(action)
}

func (ui *argoCDUI) wantRefusals() {
	ui.Helper()
	verdict := ui.verdict()
	request, err := http.NewRequest(http.MethodPost, "http://"+ui.address+"/approve", strings.NewReader(verdict))
	ui.must(err)
	request.Header = http.Header{"Argocd-Application-Name": {"argocd:" + ui.full("prod")}, "Argocd-Username": {ui.full("one")}}
	response, err := http.DefaultClient.Do(request)
	ui.must(err)
	answer, _ := io.ReadAll(response.Body) // the text is checked
	ui.must(response.Body.Close())
	ui.wantText(response.Status+string(answer), "403", "has no secret")

	// The proxy replaces what a browser sends in these.
	asAnother := http.Header{"Argocd-Username": {ui.full("one")}, extension.SecretHeader: {ui.secret(extension.Act)}}
	ui.wantText(ui.through("stranger", "prod", "GET syncdag/view", "", nil), "401 ")
	ui.wantText(ui.through("viewer", "prod", "POST syncdag-act/approve", verdict, nil), "401 ")
	ui.wantText(ui.through("viewer", "prod", "POST syncdag/approve", verdict, asAnother), "403 ", "may only view")
	ui.wantText(ui.through("one", "staging", "POST syncdag-act/approve", verdict, nil), "403 ", "another app")
	ui.wantText(ui.through("unlisted", "prod", "POST syncdag-act/approve", verdict, asAnother), "@-unlisted is not among the users")
	if asking := ui.record("prod").Approval; asking.Signatures != nil {
		ui.Errorf("something has counted: %+v", asking)
	}
}

// pageOf is the address of a page that stands in for that of an app in Argo CD's UI.
func (ui *argoCDUI) pageOf(user, app, react string) string {
	ui.Helper()
	if _, err := exec.LookPath("npm"); err != nil {
		ui.Skipf("%s is skipped from here on, as it gets React with npm", ui.Name())
	}
	if folder := filepath.Join(ui.server.Assets, "react-"+react); !isFolder(folder) {
		packages, err := stack.React(react)
		ui.must(err)
		ui.must(os.CopyFS(folder, os.DirFS(packages)))
	}
	host, err := os.ReadFile("testdata/argocd-host.html")
	ui.must(err)
	ui.must(os.WriteFile(filepath.Join(ui.server.Assets, "host.html"), host, 0o600))
	query := url.Values{"react": {react}, "user": {ui.full(user)}, "password": {stack.ArgoCDPassword}, "app": {ui.full(app)}}
	return "http://" + ui.server.Address + "/host.html?" + query.Encode()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// offerImage commits an image, a hook and a password for prod.
func (w *world) offerImage(tag string) (commit string, release int64) {
	w.Helper()
	w.write("prod/idle.yaml", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: idle}, spec: {schedule: "0 0 31 2 *",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "report:`+tag+`"}]}}}}}}`)
	w.write("prod/hook.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: schema-`+tag+`, annotations: {argocd.argoproj.io/hook: PreSync}}}`)
	w.write("prod/secret.yaml", `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter-`+tag+`}}`)
	commit = w.offer()
	return commit, w.record("prod").Approval.Release
}

const react16, react19 = "16.14.0", "19.1.0"

func TestPeopleApproveInArgoCD(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	ui := w.serveExtension()
	const approver = "role:syncdag-approver"
	ui.startArgoCD(map[string]string{"one": approver, "two": approver, "unlisted": approver, "viewer": "role:syncdag-viewer", "stranger": "role:none"})
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-prod]}, before: [{template: approve, approvers: {users: [@-one, @-two], count: 2}}]}]")
	w.awaitReady("@")
	commit, release := w.offerImage("v1")
	ui.wantRefusals()

	browser.Require(t)
	approve := fmt.Sprint("Approve release ", release)
	page := browser.Open(t, ui.pageOf("viewer", "prod", react16))
	page.Wait("React 16", "1 extension", "Waiting", "is at its gate approve")
	page.Click("Show the release")
	page.Wait("You may only view", w.full("staging"))

	// A notification's link opens the flyout at once.
	page.Go(ui.pageOf("one", "prod", react16) + "&extension=syncdag")
	page.Wait("report:v1", "Secret", "schema-v1 is added", "compared them with the cluster")
	page.Click(approve)
	page.Wait("needs someone else's approval")

	w.offerImage("v2")
	page.Go(ui.pageOf("two", "prod", react19))
	page.Wait("React 19")
	page.Click("Show the release")
	page.Wait("report:v2")
	page.Click("Review " + commit[:7])
	page.Wait("report:v1", "rendered both revisions")
	if shown := page.Text(); strings.Contains(shown, "hunter") || strings.Contains(shown, "aHVudGVy") {
		t.Errorf("it shows a Secret's data: %s", shown)
	}
	page.Type("Reason", "CHG-7")
	page.Click(approve)
	w.eventually("the approved release", func() bool { return w.at("prod") == 2 })
	const vouched = " (vouched for by Argo CD)"
	w.awaitHistory("@-one" + vouched + " and @-two" + vouched + ": CHG-7")

	page.Click("Leave the flyout")
	page.WaitGone("Review release")
	page.Click("Show the release")
	page.Click(fmt.Sprint("Reject release ", release+1))
	w.awaitState("prod", v1alpha1.StateFailed, "rejected by @-two"+vouched)
	page.Wait("Needs attention")
	page.Click("Retry release")
	w.awaitState("prod", v1alpha1.StateRunning, "is at its gate approve")
	w.syncdag("stop @", 0)
	w.awaitHistory("asked for by @-two" + vouched)

	var complaints []string
	page.Eval("complaints", &complaints)
	if len(complaints) > 0 {
		t.Errorf("React complains: %q", complaints)
	}

	ui.backend.Kill()
	page.Go(ui.pageOf("two", "prod", react19) + "&extension=syncdag")
	page.Wait("controller does not answer")
}

// It is not parallel, as Argo CD has one setting for the extension.
func TestARingOfNamedClustersIsAnsweredInArgoCD(t *testing.T) {
	long(t)
	f := newFleet(t, []string{"a"}, "c1:canary", "c2:prod", "c3:prod")
	ui := f.serveExtension()
	const approver = "role:syncdag-approver"
	ui.startArgoCD(map[string]string{"one": approver, "unlisted": approver})
	f.adoptFleet(ring("canary") + "," + ring("prod", `"before":[{"template":"approve","approvers":{"users":["@-one"]}}]`))
	f.editGraph(`"clusterLabel":"site"`)
	f.wantText(f.awaitCondition("@", v1alpha1.ConditionOrdered, "MatchesNothing"), "no app has that label")
	f.kubectl(`patch applicationset @-a --type merge -p {"spec":{"template":{"metadata":{"labels":{"site":"site-{{metadata.labels.short}}"}}}}}`)
	f.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	offer := func() (commit string, release int64) {
		commit = f.ship()[:7]
		f.awaitRing("prod", "is at its gate approve, for "+commit)
		return commit, f.appGraph("@").Status.Record("ring:prod").Approval.Release
	}
	rejected, earlier := offer()
	commit, release := offer()
	f.syncdag("status @ --by-cluster", 0, "site-c1", "site-c3", commit, "(pending)")
	f.syncdag(fmt.Sprint("approve ring:prod --graph @ --dry-run --release ", earlier), 0, "to "+rejected)
	ui.wantText(ui.through("unlisted", "a-c2", "POST syncdag-act/approve", `{"app":"ring:prod"}`, nil), "403 ", "name as approvers")
	ui.wantText(ui.through("one", "a-c1", "POST syncdag-act/approve", `{"app":"ring:prod"}`, nil), "403 ", "one of its apps")

	browser.Require(t)
	page := browser.Open(t, ui.pageOf("one", "a-c2", react19)+"&extension=syncdag")
	page.Wait("site-c2")
	page.Click("prod")
	page.Wait("Manifests of "+f.full("a-c2"), "Deployment "+f.full("c2"))
	page.Screenshot("ring-in-argocd")
	page.Click("Review " + rejected)
	// The differences move the buttons as they come, and a verdict outdates the buttons of the other release.
	page.Wait(`"1" → "2"`)
	page.Click(fmt.Sprint("Reject release ", earlier))
	page.Wait("is no longer on offer")
	f.awaitHistory("rejected by @-one")
	page.Click("Review " + commit)
	page.Wait(`"1" → "3"`)
	page.Click(fmt.Sprint("Approve release ", release))
	f.awaitAt(3, "c2", "c3")
}

func (w *world) awaitHistory(text string) {
	w.Helper()
	w.eventually("the history to have "+text, func() bool { return strings.Contains(w.syncdag("history @", 0), w.expand(text)) })
}

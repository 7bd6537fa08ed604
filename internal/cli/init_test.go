package cli

import "testing"

func setWith(name, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: " + name + "}\nspec: {" + spec + "}\n"
}

func TestInitLeavesPullRequestsOutAndSaysSo(t *testing.T) {
	inRepository(t, files{
		"root.yaml":     appWith("root", "source: {HERE, path: root}, syncPolicy: {automated: {}}"),
		"root/web.yaml": appWith("web", "source: {"+fromRegistry+"}, syncPolicy: {automated: {}}"),
		"root/set.yaml": setWith("previews", "generators: [{matrix: {generators: [{pullRequest: {}}, {list: {elements: [{a: b}]}}]}}], template: {}"),
	}, nil)
	wantSaid(t, "init .", 0, "excludePullRequests: true", "no preview holds a release up: previews", "2 apps", "!previews.applicationset")
}

func TestInitSaysWhatBecomesOfTheStepsOfRollingSync(t *testing.T) {
	const steps = "[{matchExpressions: [{key: part, operator: In, values: [db]}]}, {matchExpressions: [{key: part, operator: In, values: [web]}]}]"
	for cluster, says := range map[string][]string{
		"one":      {"cannot be rings", "as waves or depends-on before you remove spec.strategy", "shop: db before web", "!rings:"},
		"{{part}}": {"become 2 rings", "rings: - name: db", "!as waves"},
	} {
		inRepository(t, files{"set.yaml": setWith("shop", `generators: [{list: {elements: [{part: db}, {part: web}]}}],
  strategy: {type: RollingSync, rollingSync: {steps: `+steps+`}},
  template: {metadata: {name: "{{part}}", labels: {part: "{{part}}"}}, spec: {destination: {name: "`+cluster+`"}, source: {`+fromRegistry+`}}}`)}, nil)
		wantSaid(t, "init .", 0, append(says, "not held while they have spec.strategy: shop")...)
		wantSaid(t, "lint .", exitFailed, "and then remove spec.strategy", "!turns its steps into rings")
	}
}

func TestInitRefusesTheAppsOfArgoCDAgent(t *testing.T) {
	inRepository(t, files{"edge.yaml": appWith("edge", "source: {"+fromRegistry+"}, destination: {server: 'https://proxy.example.com?agentName=edge'}")}, nil)
	wantSaid(t, "init .", exitBadInput, "edge.yaml:2: argocd-agent is not supported", "it relays edge", "!kind: AppGraph")
}

package main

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

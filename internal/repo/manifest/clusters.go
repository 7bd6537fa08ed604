package manifest

import (
	"cmp"
	"encoding/base64"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type"
	localServer     = "https://kubernetes.default.svc"
)

// cluster is what a cluster generator takes from a Secret. The credentials are never read.
type cluster struct {
	secret, name, server, project string
	labels, annotations           map[string]string
}

func readCluster(secret *yaml.Node) cluster {
	field := func(name string) string {
		decoded, _ := base64.StdEncoding.DecodeString(text(secret, "data", name)) // an encrypted one gives nothing
		return cmp.Or(text(secret, "stringData", name), string(decoded))
	}
	return cluster{
		secret: text(secret, "metadata", "name"), name: field("name"), server: field("server"), project: field("project"),
		labels: texts(get(secret, "metadata", "labels")), annotations: texts(get(secret, "metadata", "annotations")),
	}
}

func (e *expander) clusterRows(settings *yaml.Node) (rows []*yaml.Node, err error) {
	if e.clusters == nil {
		return nil, needsCluster{why: "it has a clusters generator, and no cluster Secret is in the input",
			remedy: "Give them with --clusters FILE, from `kubectl -n argocd get secrets -l " + secretTypeLabel + "=cluster -o yaml`."}
	}
	chosen, err := selectorOf(get(settings, "selector"))
	if err != nil {
		return nil, err
	}
	clusters := slices.DeleteFunc(slices.Clone(e.clusters), func(c cluster) bool { return !chosen.matches(c.labels) })
	// Argo CD's own cluster needs no Secret, and then has no labels to be chosen by.
	if len(chosen.MatchLabels)+len(chosen.MatchExpressions) == 0 && !slices.ContainsFunc(clusters, func(c cluster) bool { return c.server == localServer }) {
		clusters = append(clusters, cluster{name: "in-cluster", server: localServer})
	}
	for _, c := range clusters {
		rows = append(rows, c.row())
	}
	if rows, err = e.withValues(rows, settings); err != nil || !isTrue(settings, "flatList") {
		return rows, err
	}
	return []*yaml.Node{with(nil, "clusters", &yaml.Node{Kind: yaml.SequenceNode, Content: rows})}, nil
}

func (c cluster) row() *yaml.Node {
	row := textMap(map[string]string{"name": c.name, "nameNormalized": normalize(c.name), "server": c.server, "project": c.project})
	row.Tag = ""
	return with(row, "metadata", with(with(nil, "labels", textMap(c.labels)), "annotations", textMap(c.annotations)))
}

package deploy

import (
	_ "embed"

	"sigs.k8s.io/yaml"
)

//go:embed chart/Chart.yaml
var chart []byte

// Version is that of the program, the image and the chart. It is embedded, so `go install` needs no flags.
func Version() string {
	var metadata struct {
		Version string `json:"version"`
	}
	if err := yaml.Unmarshal(chart, &metadata); err != nil {
		panic(err) // the file is ours, and a test reads it
	}
	return metadata.Version
}

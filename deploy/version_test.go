package deploy

import (
	"os"
	"regexp"
	"testing"
)

func TestTheChangelogBeginsWithThisVersion(t *testing.T) {
	changelog, err := os.ReadFile("../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	newest := regexp.MustCompile(`(?m)^## .*`).Find(changelog)
	if string(newest) != "## "+Version() {
		t.Errorf("CHANGELOG.md begins with %q, and deploy/chart/Chart.yaml has the version %q", newest, Version())
	}
}

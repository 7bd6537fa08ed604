package setup

import (
	_ "embed"

	"github.com/syncdag/syncdag/internal/view/live"
)

var (
	//go:embed script/argocd.js
	argoCDScript string
	//go:embed script/diff.js
	diffScript string
	//go:embed script/panel.js
	panelScript string
)

// Script is the extension. Argo CD joins all its extensions into one file, so this declares no global, and a fault of its own stops no other.
func Script() string {
	return ";try {\n(() => {\n\"use strict\";\n" + live.Script() + "\n" + argoCDScript + diffScript + panelScript +
		"})();\n} catch (error) {\nconsole.error(\"syncdag's extension did not start:\", error);\n}\n"
}

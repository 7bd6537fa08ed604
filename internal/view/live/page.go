package live

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io/fs"
	"strings"
	"sync"
)

var (
	//go:embed script/view/*.js
	scripts embed.FS
	//go:embed script/view.css
	styles string
	//go:embed script/page.js
	pageScript string
	//go:embed page.html
	pageSource string
)

// Script returns one statement, which declares syncdagView. Its mount(element, host) starts the view; see script/types.d.ts.
var Script = sync.OnceValue(func() string {
	// All of this is embedded, so it cannot fail.
	quoted, _ := json.Marshal(styles)
	names, _ := fs.Glob(scripts, "script/view/*.js")
	var script strings.Builder
	script.WriteString("const syncdagView = (() => {\n\"use strict\";\nconst styles = " + string(quoted) + ";\n")
	for _, name := range names {
		source, _ := scripts.ReadFile(name)
		script.Write(source)
	}
	return script.String() + "return { mount };\n})();\n"
})

// DashboardPage holds no data. It asks a Handler at its own address, with the token after the # of that.
func DashboardPage() (string, error) { return page("dashboard", nil) }

// page has a policy under which only its own script runs, and only a live one connects, to its own server.
func page(title string, snapshot *View) (string, error) {
	script := Script() + pageScript
	sum := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	if snapshot == nil {
		policy += "; connect-src 'self'"
	}
	parsed, err := template.New("page").Parse(pageSource)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, struct {
		Title, Policy string
		Snapshot      *View
		Script        template.JS
	}{title, policy, snapshot, template.JS(script)})
	return out.String(), err
}

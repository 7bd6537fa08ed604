// Package extension has the names by which Argo CD's UI, its proxy and the controller find each other.
// Package setup prints Argo CD's side, and package backend is the controller's.
package extension

import (
	"net/url"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Name is that of the Service, the Secret, and the ConfigMap with the script.
const Name = "syncdag-extension"

// Port is the Service's and the controller's.
const Port = 8082

// SecretHeader is where Argo CD's proxy puts the secret of an Access.
const SecretHeader = "Syncdag-Secret" //nolint:gosec // a name

// Access is one of the two names under which the proxy passes requests on. Argo CD's RBAC says who may use which.
type Access struct {
	// Name is the extension's in Argo CD, and Key that of its secret in the Secret.
	Name, Key string
}

// View only reads. Act also approves, rejects and retries.
var (
	View = Access{Name: "syncdag", Key: "view"}
	Act  = Access{Name: "syncdag-act", Key: "act"}
)

// Setting is its key in argocd-cm.
func (a Access) Setting() string { return "extension.config." + a.Name }

// SecretReference is what Argo CD replaces with the secret. If it has none, it sends this.
func (a Access) SecretReference() string { return "$" + Name + ":" + a.Key }

// Link opens the flyout of an app. It is empty where the data of argocd-cm has no URL or no extension.
func Link(settings map[string]string, app string) string {
	base, err := url.Parse(strings.TrimSpace(settings["url"]))
	if err != nil || base.Host == "" || settings[View.Setting()] == "" || !strings.Contains(app, "/") {
		return ""
	}
	namespace, name := argoapi.SplitID(app)
	link := base.JoinPath("applications", namespace, name)
	link.User, link.RawQuery = nil, "extension="+View.Name
	return link.String()
}

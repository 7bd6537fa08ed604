package backend

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/extension"
)

// Argo CD's proxy sets the user's name, and has checked that the user may get the app.
// It also sends groups. Those are not read: for a user who has none, it passes on whatever the browser sent.
const (
	userHeader = "Argocd-Username"
	appHeader  = "Argocd-Application-Name"
)

var (
	errNoSecret    = errors.New("only Argo CD's proxy may call this, and the request has no secret")
	errWrongSecret = errors.New("the secret is not that of the Secret " + extension.Name + "; restart argocd-server, which reads it only at its start")
	errNoApp       = errors.New("the request names no app in " + appHeader)
)

// caller is what Argo CD vouches for.
type caller struct {
	// user is empty where Argo CD has no name for the session, and app is namespace/name.
	user, app string
	mayAct    bool
}

// callerOf believes the headers only beside one of the secrets.
func callerOf(header http.Header, secrets map[extension.Access]string) (caller, error) {
	access, err := accessOf(header.Get(extension.SecretHeader), secrets)
	if err != nil {
		return caller{}, err
	}
	namespace, name, _ := strings.Cut(header.Get(appHeader), ":")
	if namespace == "" || name == "" {
		return caller{}, errNoApp
	}
	user := header.Get(userHeader)
	return caller{user: user, app: argoapi.ID(namespace, name), mayAct: access == extension.Act && user != ""}, nil
}

// accessOf tries View first, so that two equal secrets let nobody act.
func accessOf(sent string, secrets map[extension.Access]string) (extension.Access, error) {
	if sent == "" {
		return extension.Access{}, errNoSecret
	}
	for _, access := range accesses {
		if subtle.ConstantTimeCompare([]byte(sent), []byte(secrets[access])) == 1 {
			return access, nil
		}
	}
	return extension.Access{}, errWrongSecret
}

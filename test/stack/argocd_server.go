package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// ArgoCDPassword is that of every account, as all tests share one Argo CD.
const ArgoCDPassword = "for-tests"

// ArgoCDServer is Argo CD's API server, without TLS.
type ArgoCDServer struct {
	*Process
	Address string
	// Assets is a folder whose files it serves, as it would those of its UI.
	Assets string
}

// StartArgoCDServer starts one, with the proxy for extensions turned on. Kill it when the test ends.
func (s *Stack) StartArgoCDServer() (*ArgoCDServer, error) {
	assets, err := os.MkdirTemp(s.Dir, "assets-")
	if err != nil {
		return nil, err
	}
	if err := s.setArgoCDPassword("admin.password"); err != nil {
		return nil, err
	}
	address, port := FreeAddress()
	unused, _ := FreeAddress()
	_, metricsPort := FreeAddress()
	process, err := s.launchArgoCD("argocd-server", "--insecure", "--redis", s.redis, "--repo-server", s.repoServer, "--dex-server", unused,
		"--address", "127.0.0.1", "--port", port, "--metrics-address", "127.0.0.1", "--metrics-port", metricsPort,
		"--staticassets", assets, "--enable-proxy-extension")
	if err != nil {
		return nil, err
	}
	return &ArgoCDServer{process, address, assets}, process.await(listening(address))
}

// ArgoCDExtensions is the folder that stands for /tmp/extensions of Argo CD's server.
func (s *Stack) ArgoCDExtensions() string { return filepath.Join(s.Dir, extensionsFolder) }

// AddArgoCDUser makes a local account. policy is lines of Argo CD's RBAC, as in "g, NAME, role:readonly".
// A server that is running takes a moment to see them, so add users first.
func (s *Stack) AddArgoCDUser(name, policy string) error {
	const rbac = `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}, data: {policy.%s.csv: %q}}`
	_, applied := s.Run("---\n"+fmt.Sprintf(rbac, name, policy), "kubectl", "apply", "--server-side", "--field-manager", name, "-f", "-")
	_, patched := s.Run("", "kubectl", "patch", "configmap", "argocd-cm", "-p", fmt.Sprintf(`{"data":{"accounts.%s":"login"}}`, name))
	return errors.Join(applied, patched, s.setArgoCDPassword("accounts."+name+".password"))
}

func (s *Stack) setArgoCDPassword(key string) error {
	hash, err := bcrypt.GenerateFromPassword([]byte(ArgoCDPassword), bcrypt.MinCost)
	if err != nil {
		return err
	}
	_, err = s.Run("", "kubectl", "patch", "secret", "argocd-secret", "-p", fmt.Sprintf(`{"stringData":{%q:%q}}`, key, hash))
	return err
}

// ArgoCDSession is a user who has signed in.
type ArgoCDSession struct {
	Token   string
	address string
}

// SignIn takes "admin", or a name from AddArgoCDUser.
func (a *ArgoCDServer) SignIn(user string) (ArgoCDSession, error) {
	session := ArgoCDSession{address: a.Address}
	err := Poll(30*time.Second, func() error {
		status, answer, err := session.Call("POST", "/api/v1/session", fmt.Sprintf(`{"username":%q,"password":%q}`, user, ArgoCDPassword), nil)
		if err != nil || status != http.StatusOK {
			return errors.Join(err, fmt.Errorf("signing in as %s: %d %s", user, status, answer))
		}
		return json.Unmarshal([]byte(answer), &session)
	})
	return session, err
}

// Call makes a request as Argo CD's UI does, with the session's cookie. body is JSON or empty, and header may be nil.
func (s ArgoCDSession) Call(method, path, body string, header http.Header) (status int, answer string, err error) {
	request, err := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	if s.Token != "" {
		request.AddCookie(&http.Cookie{Name: "argocd.token", Value: s.Token})
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	read, err := io.ReadAll(response.Body)
	return response.StatusCode, string(read), err
}

package deploy

import (
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/workflow/encode"
)

// The ConfigMaps that the controller reads at its start, if they exist.
const (
	CAName    = "syncdag-ca"
	ProxyName = "syncdag-proxy"
)

// Network is what the controller needs to reach the receivers of notifications. Each may be left out.
type Network struct {
	// CA holds certificates in PEM, which are trusted beside the public roots.
	CA string
	// Proxy is a URL, and NoProxy the hosts that are reached without it, separated by commas.
	Proxy, NoProxy string
}

func (n Network) check() error {
	switch {
	case strings.Contains(n.CA, "PRIVATE KEY"):
		return errors.New("the CA file holds a private key; give only its certificates")
	case n.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(n.CA)):
		return errors.New("the CA file holds no certificate; it must be PEM, which starts with -----BEGIN CERTIFICATE-----")
	case n.Proxy == "" && n.NoProxy != "":
		return errors.New("hosts to reach without the proxy are given, but no proxy")
	case strings.Contains(n.Proxy, "@"):
		return errors.New("the proxy's URL has a password; put it into the Secret " + ProxyName + " instead, as HTTPS_PROXY and HTTP_PROXY")
	}
	if proxy, err := url.Parse(n.Proxy); n.Proxy != "" && (err != nil || proxy.Host == "") {
		return fmt.Errorf("the proxy %q is no URL; write it as http://host:port", n.Proxy)
	}
	return nil
}

// configMaps returns a document for each that is set.
func (n Network) configMaps(namespace string) (documents []string, err error) {
	if err := n.check(); err != nil {
		return nil, err
	}
	for _, setting := range []struct {
		name  string
		isSet bool
		data  map[string]string
	}{
		{CAName, n.CA != "", map[string]string{"ca.crt": n.CA}},
		{ProxyName, n.Proxy != "", map[string]string{"HTTPS_PROXY": n.Proxy, "HTTP_PROXY": n.Proxy, "NO_PROXY": n.NoProxy}},
	} {
		if !setting.isSet {
			continue
		}
		document, err := encode.YAML(&corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: setting.name}, Data: setting.data,
		})
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(document))
	}
	return documents, nil
}

// digest changes with the settings, so that the controller's pod is replaced. The chart works out the same.
func (n Network) digest() string {
	if n == (Network{}) {
		return "none"
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(n.CA+n.Proxy+n.NoProxy)))
}

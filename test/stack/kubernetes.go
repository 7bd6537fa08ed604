package stack

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

func (s *Stack) startKubernetes() error {
	etcd, _ := FreeAddress()
	peer, _ := FreeAddress()
	host, services := "127.0.0.1", "127.64.0.0/16"
	_, port := FreeAddress()
	if s.RealNode() {
		host, port, services = realAPIAddress, "443", realServiceAddresses
	}
	file := func(name string) string { return filepath.Join(s.Dir, name) }
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	s.Config = &rest.Config{Host: "https://" + net.JoinHostPort(host, port), BearerToken: rand.Text(), WarningHandler: rest.NoWarnings{}}
	s.Config.CAFile = file("certs/apiserver.crt")
	if err := errors.Join(
		os.WriteFile(file("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
		os.WriteFile(file("tokens.csv"), []byte(s.Config.BearerToken+",admin,admin,system:masters\n"), 0o600),
	); err != nil {
		return err
	}
	if s.Etcd, err = s.launch("etcd", nil, s.Bin("etcd"), "--data-dir", file("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", "http://"+etcd, "--advertise-client-urls", "http://"+etcd,
		"--listen-peer-urls", "http://"+peer, "--initial-advertise-peer-urls", "http://"+peer, "--initial-cluster", "default=http://"+peer,
		"--quota-backend-bytes", "8000000000"); err != nil {
		return err
	}
	if s.APIServer, err = s.launch("kube-apiserver", []string{s.collectorSetting()}, s.Bin("kube-apiserver"), "--etcd-servers", "http://"+etcd, "--cert-dir", file("certs"),
		"--bind-address", host, "--advertise-address", host, "--kubelet-preferred-address-types", "InternalIP", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", services, "--authorization-mode", "RBAC", "--token-auth-file", file("tokens.csv"),
		"--service-account-issuer", s.Config.Host, "--service-account-key-file", file("accounts.key"), "--service-account-signing-key-file", file("accounts.key"),
		// The etcd of conda-forge is too old for streamed lists.
		"--feature-gates", "WatchList=false"); err != nil {
		return err
	}
	if _, err := s.writeKubeconfig("admin", "argocd", s.Config.BearerToken); err != nil {
		return err
	}
	if err := s.AwaitAPIServer(); err != nil {
		return err
	}
	if s.Client, err = kube.NewClient(s.Config); err != nil {
		return err
	}
	return nil
}

// AwaitAPIServer waits until the API server is ready.
func (s *Stack) AwaitAPIServer() error {
	return s.APIServer.await(func() error {
		_, err := s.Run("", "kubectl", "get", "--raw", "/readyz")
		return err
	})
}

// RestartAPIServer kills the API server, and waits until a new one is ready. That reads AppGraphs only some 30 s later.
func (s *Stack) RestartAPIServer() error {
	s.APIServer.Kill()
	if err := s.APIServer.Start(); err != nil {
		return err
	}
	return s.AwaitAPIServer()
}

// TryNewApp creates an Application in a dry run. That is refused until the API server's policies can read AppGraphs.
func (s *Stack) TryNewApp() error {
	const app = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "trial"},
		"spec": {"project": "default", "destination": {}}}`
	_, err := s.Run(app, "kubectl", "create", "--validate=false", "--dry-run=server", "-f", "-")
	return err
}

// startControllerManager comes after the CRDs, which its garbage collector would otherwise discover only 30 s later.
func (s *Stack) startControllerManager() error {
	controllers := "garbagecollector,namespace,serviceaccount,pvc-protection"
	if s.RealNode() {
		controllers = "*"
	}
	_, err := s.launch("kube-controller-manager", nil, s.Bin("kube-controller-manager"), "--kubeconfig", filepath.Join(s.Dir, "admin-argocd.kubeconfig"),
		"--controllers", controllers, "--root-ca-file", s.Config.CAFile, "--flex-volume-plugin-dir", filepath.Join(s.Dir, "tmp"),
		"--leader-elect=false", "--secure-port", "0", "--kube-api-qps", "200", "--kube-api-burst", "400")
	return err
}

func (s *Stack) writeKubeconfig(user, namespace, token string) (string, error) {
	path := filepath.Join(s.Dir, user+"-"+namespace+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: s.Config.Host, CertificateAuthority: s.Config.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: user, Namespace: namespace}},
		CurrentContext: "local",
	}, path)
}

func (s *Stack) accountToken(namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 3600)}}
	err := s.Client.SubResource("token").Create(s.lifetime, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, request)
	return request.Status.Token, err
}

func (s *Stack) accountKubeconfig(namespace, name string) (string, error) {
	token, err := s.accountToken(namespace, name)
	if err != nil {
		return "", err
	}
	return s.writeKubeconfig(name, namespace, token)
}

package dashboard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

// serve starts a dashboard of the AppGraph storefront, whose cluster answers unless isDown.
func serve(t *testing.T, isDown *atomic.Bool) (base, token string) {
	t.Helper()
	appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "storefront"}}
	get := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
		if isDown.Load() {
			return errors.New("connection refused")
		}
		return c.Get(ctx, key, object, options...)
	}
	server, err := Listen(0, Cluster{
		Client:  fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph).WithInterceptorFuncs(interceptor.Funcs{Get: get}).Build(),
		Find:    func(context.Context) (*v1alpha1.AppGraph, error) { return appGraph, nil },
		WhoAmI:  func(context.Context) authenticationv1.UserInfo { return authenticationv1.UserInfo{Username: "admin"} },
		Absence: func(context.Context, *v1alpha1.AppGraph) string { return "" },
	})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(t.Context()) }() // a request would fail
	base, token, _ = strings.Cut(server.Address(), "#token=")
	return base, token
}

func call(t *testing.T, method, url, token string) (status int, header http.Header, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(read)
}

func TestOnlyWhoHasThePrintedAddressCanViewOrAct(t *testing.T) {
	base, token := serve(t, &atomic.Bool{})
	_, othersToken := serve(t, &atomic.Bool{})
	if !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Errorf("it listens on %s", base)
	}
	for _, route := range []string{"GET view", "GET app", "GET review", "POST approve", "POST reject", "POST retry", "OPTIONS approve"} {
		method, path, _ := strings.Cut(route, " ")
		for _, wrong := range []string{"", othersToken} {
			if status, header, _ := call(t, method, base+path, wrong); status != http.StatusUnauthorized || header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s with the token %q: %d %v", route, wrong, status, header)
			}
		}
	}
	_, header, page := call(t, http.MethodGet, base, "")
	if strings.Contains(page, token) || strings.Contains(page, "storefront") || header.Get("Content-Security-Policy") != "frame-ancestors 'none'" {
		t.Errorf("the page gives something away, or may be framed: %v", header)
	}
	if status, _, view := call(t, http.MethodGet, base+"view", token); status != http.StatusOK || !strings.Contains(view, "storefront") {
		t.Errorf("with the token: %d %s", status, view)
	}
}

func TestAnOpenPageIsToldThatTheClusterIsGone(t *testing.T) {
	var isDown atomic.Bool
	base, token := serve(t, &isDown)
	status, _, body := call(t, http.MethodGet, base+"view", token)
	isDown.Store(true)
	for status == http.StatusOK {
		version := regexp.MustCompile(`"version":"(\w+)"`).FindStringSubmatch(body)[1]
		status, _, body = call(t, http.MethodGet, base+"view?after="+version, token)
	}
	if status != http.StatusServiceUnavailable || !strings.Contains(body, "connection refused") {
		t.Errorf("got %d %s", status, body)
	}
	isDown.Store(false)
	if status, _, body = call(t, http.MethodGet, base+"view", token); status != http.StatusOK {
		t.Errorf("once it is back: %d %s", status, body)
	}
}

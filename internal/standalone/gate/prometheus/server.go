package prometheus

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"
)

// answerWithin bounds one query.
const answerWithin = 30 * time.Second

// Server is a Prometheus, or anything with its API. Its errors hold no credentials.
type Server struct {
	api     v1.API
	secrets *strings.Replacer
}

// AtURL returns a server that needs no credentials.
func AtURL(address string) (*Server, error) { return connect(settings{url: address}) }

// FromSecret returns the server that a mounted Secret names. As the address comes with the credentials, no caller can send those elsewhere.
func FromSecret(secret fs.FS) (*Server, error) {
	var s settings
	for key, value := range map[string]*string{
		"url": &s.url, "token": &s.token, "username": &s.username, "password": &s.password, "org-id": &s.orgID,
		"ca.crt": &s.ca, "tls.crt": &s.certificate, "tls.key": &s.key,
	} {
		content, err := fs.ReadFile(secret, key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		*value = strings.TrimRight(string(content), "\r\n")
	}
	if s.url == "" {
		return nil, errors.New(`it does not exist in the workflow's namespace, or lacks the key "url"`)
	}
	return connect(s)
}

type settings struct {
	url, token, username, password, orgID string
	ca, certificate, key                  string
}

func connect(s settings) (*Server, error) {
	// The parser's error would quote the address, with any password in it.
	address, err := url.Parse(s.url)
	if err != nil || address.Host == "" || address.User != nil {
		return nil, errors.New("its url must be https://host:port, with any credentials in keys of their own")
	}
	roundTripper, err := transport.New(&transport.Config{
		BearerToken: s.token, Username: s.username, Password: s.password,
		TLS:           transport.TLSConfig{CAData: []byte(s.ca), CertData: []byte(s.certificate), KeyData: []byte(s.key)},
		WrapTransport: func(next http.RoundTripper) http.RoundTripper { return withOrgID{next, s.orgID} },
	})
	if err != nil {
		return nil, err
	}
	// A redirect would take the credentials to another server.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{Address: s.url, Client: &http.Client{Transport: roundTripper, CheckRedirect: stay, Timeout: answerWithin}})
	if err != nil {
		return nil, err
	}
	// A path can hold a token or a tenant too.
	path := strings.TrimRight(address.EscapedPath(), "/") + "/api/v1/query"
	var replacements []string
	for _, secret := range []string{base64.StdEncoding.EncodeToString([]byte(s.username + ":" + s.password)), s.token, s.password, address.RawQuery, path} {
		if secret != "" {
			replacements = append(replacements, secret, "…")
		}
	}
	return &Server{v1.NewAPI(client), strings.NewReplacer(replacements...)}, nil
}

// withOrgID names the tenant for Mimir, Cortex and the like.
type withOrgID struct {
	next http.RoundTripper
	id   string
}

func (w withOrgID) RoundTrip(request *http.Request) (*http.Response, error) {
	if w.id != "" {
		request = request.Clone(request.Context())
		request.Header.Set("X-Scope-OrgID", w.id)
	}
	return w.next.RoundTrip(request)
}

// errNoAnswer is in the errors that may pass. Asking again would not mend any other.
var errNoAnswer = errors.New("no answer from Prometheus")

// query evaluates at the server's own time, so that our clock plays no part.
func (s *Server) query(ctx context.Context, query string) (model.Vector, error) {
	value, warnings, err := s.api.Query(ctx, query, time.Time{})
	if err != nil {
		return nil, s.explain(err)
	}
	// Thanos warns of a store that did not answer. Prometheus 2 also lists mere hints there.
	if i := slices.IndexFunc(warnings, func(warning string) bool { return !strings.HasPrefix(warning, "PromQL info") }); i >= 0 {
		return nil, fmt.Errorf("%w that is complete: %s", errNoAnswer, s.secrets.Replace(warnings[i]))
	}
	switch value := value.(type) {
	case *model.Scalar:
		return model.Vector{{Value: value.Value, Timestamp: value.Timestamp}}, nil
	case model.Vector:
		if slices.ContainsFunc(value, func(sample *model.Sample) bool { return sample.Histogram != nil }) {
			return nil, errors.New("the query gives a histogram, and no number; use histogram_quantile")
		}
		return value, nil
	}
	return nil, errors.New("the query gives a range, and no number; use a function such as rate or max_over_time")
}

func (s *Server) explain(err error) error {
	text := s.secrets.Replace(err.Error())
	answer := &v1.Error{}
	if !errors.As(err, &answer) {
		return fmt.Errorf("%w: %s", errNoAnswer, text)
	}
	// The client tells an HTTP status only in its message.
	switch {
	case answer.Type == v1.ErrBadData:
		return fmt.Errorf("the server refuses the query: %s", text)
	case answer.Msg == "client error: 401", answer.Msg == "client error: 403":
		return fmt.Errorf("the server denies access (%s); check the credentials in the gate's Secret", answer.Msg)
	}
	return fmt.Errorf("%w: %s", errNoAnswer, text)
}

package notify

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// receiver stands in for every service. Some have a fixed host, so it is also the proxy, which leads them all to itself.
var receiver struct {
	url   string
	mutex sync.Mutex
	heard strings.Builder
}

var fixedHosts = []string{"api.pagerduty.com", "events.pagerduty.com", "api.telegram.org", "api.pushover.net", "api.opsgenie.com", "slack.com"}

func hear(text string) {
	receiver.mutex.Lock()
	defer receiver.mutex.Unlock()
	receiver.heard.WriteString(text + "\n")
}

func heard() string {
	receiver.mutex.Lock()
	defer receiver.mutex.Unlock()
	return receiver.heard.String()
}

func answer(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	hear(string(body))
	for _, header := range []string{"X-Limit-App-Limit", "X-Limit-App-Remaining", "X-Limit-App-Reset"} {
		w.Header().Set(header, "1")
	}
	reply := `{"ok": true, "success": true, "result": {}, "incident": {}, "data": {}, "QueueUrl": "queue", "MessageId": "1"}`
	switch {
	case strings.HasPrefix(request.URL.Path, "/refuses"):
		w.WriteHeader(http.StatusForbidden)
	case request.URL.Path == "/teams":
		reply = "1"
	case request.Host == "api.pushover.net":
		reply = `{"status": 1}`
	case request.Host == "api.opsgenie.com":
		reply = `{"requestId": "1"}`
	case request.Host == "events.pagerduty.com":
		w.WriteHeader(http.StatusAccepted)
	case strings.HasSuffix(request.URL.Path, "/login"):
		reply = `{"status": "success", "data": {"authToken": "a", "userId": "u"}}`
	}
	_, _ = io.WriteString(w, reply)
}

func tunnel(w http.ResponseWriter, address string) error {
	far, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return errors.Join(err, far.Close())
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
	return errors.Join(near.Close(), far.Close())
}

// listenForMail takes one message, and returns its port.
func listenForMail(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		mail := textproto.NewConn(connection)
		defer func() { _ = mail.Close() }()
		for reply := "220 ready"; mail.PrintfLine("%s", reply) == nil; {
			command, _ := mail.ReadLine()
			switch reply = "250 done"; command {
			case "DATA":
				_ = mail.PrintfLine("354 go on")
				message, _ := mail.ReadDotBytes()
				hear(string(message))
			case "QUIT":
				reply = "221 bye"
			case "":
				return
			}
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func TestMain(m *testing.M) {
	public, private, _ := ed25519.GenerateKey(rand.Reader) // the system's source does not fail
	template := &x509.Certificate{DNSNames: fixedHosts, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		log.Fatal(err)
	}
	secure := httptest.NewUnstartedServer(http.HandlerFunc(answer))
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	secure.StartTLS()
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodConnect {
			answer(w, request)
		} else if err := tunnel(w, secure.Listener.Addr().String()); err != nil {
			log.Print(err)
		}
	}))
	receiver.url = plain.URL
	folder, err := os.MkdirTemp("", "roots")
	roots := filepath.Join(folder, "roots.pem")
	if err := errors.Join(err, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.Setenv("SSL_CERT_FILE", roots), os.Setenv("HTTPS_PROXY", plain.URL), os.Setenv("HTTP_PROXY", plain.URL),
		os.Setenv("NO_PROXY", "localhost"), os.Setenv("AWS_EC2_METADATA_DISABLED", "true")); err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(folder)
}

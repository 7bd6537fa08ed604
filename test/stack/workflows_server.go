package stack

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// StartWorkflowsServer starts the server of Argo Workflows, without TLS, and returns it with its address.
// As in a stock installation, a request has the rights of its own token. The first call on a machine builds it.
func (s *Stack) StartWorkflowsServer() (*Process, string, error) {
	source, err := workflowsSource(s.EngineMajor())
	if err != nil {
		return nil, "", err
	}
	edit := func(copied string) error { return errors.Join(addEmptyUI(copied), listenOnLoopback(copied)) }
	bin, err := buildInCopy("workflows-server", source, edit, "./cmd/argo")
	if err != nil {
		return nil, "", err
	}
	address, port := FreeAddress()
	server, err := s.launch("argo-server", nil, filepath.Join(bin, "argo"), "server",
		"--namespace", s.engineConfig.Namespace, "--port", port, "--secure=false", "--loglevel", "warn")
	if err != nil {
		return nil, "", err
	}
	return server, address, server.await(listening(address))
}

// addEmptyUI makes the folder that the server embeds, which the module lacks.
func addEmptyUI(module string) error {
	folder := filepath.Join(module, "ui", "dist", "app")
	return errors.Join(os.MkdirAll(folder, 0o750), os.WriteFile(filepath.Join(folder, "index.html"), nil, 0o600))
}

// listenOnLoopback edits the server's address, for which it has no flag.
func listenOnLoopback(module string) error {
	const everywhere, loopback = `fmt.Sprintf(":%d", port)`, `fmt.Sprintf("127.0.0.1:%d", port)`
	file := filepath.Join(module, "server", "apiserver", "argoserver.go")
	code, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !bytes.Contains(code, []byte(everywhere)) {
		return fmt.Errorf("%s no longer has %s, so the server would listen on all addresses", file, everywhere)
	}
	return os.WriteFile(file, bytes.ReplaceAll(code, []byte(everywhere), []byte(loopback)), 0o600)
}

package stack

import (
	"errors"
	"slices"
)

// AllowAppsIn has Argo CD and syncdag take Applications in a further namespace, until undo is called.
// It restarts both controllers, so it is not for parallel tests. A project must list the namespace in sourceNamespaces.
func (s *Stack) AllowAppsIn(namespace string) (undo func() error, err error) {
	flags := []string{"--app-namespaces", "argocd," + namespace, "--allow-cross-namespace"}
	install := func(flags ...string) error {
		_, err := s.Run("", "syncdag", append([]string{"install", "--image", "syncdag:dev"}, flags...)...)
		return err
	}
	if err := s.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}"); err != nil {
		return nil, err
	}
	if err := install(flags...); err != nil {
		return nil, err
	}
	undoArgoCD, argoErr := s.AppController.restartWith("--application-namespaces", namespace)
	undoOurs, ourErr := s.Controller.restartWith(flags...)
	undo = func() error { return errors.Join(undoOurs(), undoArgoCD(), install()) }
	return undo, errors.Join(argoErr, ourErr)
}

// restartWith adds arguments until undo is called. The process is nil where it runs in a pod, which `syncdag install` restarts.
func (p *Process) restartWith(args ...string) (undo func() error, err error) {
	if p == nil {
		return func() error { return nil }, nil
	}
	restartAs := func(argv []string) error {
		p.Stop()
		p.mutex.Lock()
		p.argv = argv
		p.mutex.Unlock()
		return p.Start()
	}
	usual := p.argv
	return func() error { return restartAs(usual) }, restartAs(slices.Concat(usual, args))
}

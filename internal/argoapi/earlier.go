package argoapi

import "slices"

// WithSources returns the app with other sources in its spec, or nil where that does not give it the SpecHash spec.
// It is only for making an operation: its status still describes the present sources.
func (a *Application) WithSources(sources []Source, spec string) *Application {
	if a.SpecHash() == spec {
		return a
	}
	if len(sources) == 0 {
		return nil
	}
	sources = slices.Clone(sources)
	for i := range sources {
		sources[i] = sources[i].withPasswordFrom(a.Sources())
	}
	app := *a
	app.Spec.Source, app.Spec.Sources = &sources[0], nil
	if a.MultiSource() {
		app.Spec.Source, app.Spec.Sources = nil, sources
	}
	if app.SpecHash() != spec {
		return nil
	}
	return &app
}

// Sources returns those that the operation applies, as far as they are known.
func (s *OperationState) Sources() []Source {
	switch {
	case s == nil:
	case len(s.Operation.Sync.Sources) > 0:
		return s.Operation.Sync.Sources
	case s.Operation.Sync.Source != nil:
		return []Source{*s.Operation.Sync.Source}
	case s.SyncResult != nil && len(s.SyncResult.Sources) > 0:
		return s.SyncResult.Sources
	case s.SyncResult != nil:
		return []Source{s.SyncResult.Source}
	}
	return nil
}

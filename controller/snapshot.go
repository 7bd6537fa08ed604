package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
)

func (o Options) limits() release.Limits {
	return release.Limits{AppNamespaces: o.AppNamespaces, WorkflowNamespaces: o.WorkflowNamespaces, AllowCrossNamespace: o.AllowCrossNamespace, Tenants: o.Tenants}
}

func (r *Reconciler) readInput(ctx context.Context) (ordering.Input, error) {
	return kube.ReadInput(ctx, kube.Watched{Reader: r.Cached, Namespaces: r.options.AppNamespaces}, r.options.AppNamespaces)
}

// showOwnWrites puts in each app that the cache has yet to show as we wrote it.
func (p *pass) showOwnWrites(in ordering.Input) {
	if len(p.memory.written) == 0 {
		return
	}
	ahead := map[string]*argoapi.Application{}
	for i, cached := range in.Apps {
		if own := p.memory.written[cached.ID()]; own != nil && version(own) > version(cached) {
			in.Apps[i].Application, ahead[cached.ID()] = own, own
		}
	}
	p.memory.written = ahead
}

// readOwnKinds reads what is stored beside the AppGraph.
func (p *pass) readOwnKinds(ctx context.Context, snapshot *model.Snapshot) error {
	approvals, specs := &v1alpha1.ApprovalList{}, &v1alpha1.EarlierSpecList{}
	if err := errors.Join(
		p.Cached.List(ctx, approvals, client.InNamespace(p.graph.Namespace)),
		p.Cached.List(ctx, specs, client.MatchingLabels{v1alpha1.LabelGraphUID: string(p.graph.UID)}),
	); err != nil {
		return err
	}
	snapshot.Approvals = slices.DeleteFunc(approvals.Items, func(approval v1alpha1.Approval) bool { return approval.Spec.Graph != p.graph.Name })
	slices.SortFunc(snapshot.Approvals, func(a, b v1alpha1.Approval) int { return cmp.Compare(version(&a), version(&b)) })
	snapshot.EarlierSpecs = specs.Items
	return p.proveSignatures(ctx, snapshot)
}

func (p *pass) snapshot(ctx context.Context) (model.Snapshot, error) {
	m := p.memory
	snapshot := model.Snapshot{AppGraph: p.graph, State: m.state, Memory: m.core, ReleasesTaken: m.releasesTaken}
	snapshot.Refusal = cmp.Or(m.state.Unreadable, p.options.limits().Refusal(p.graph))
	if err := errors.Join(p.readRuns(ctx, &snapshot), p.readOwnKinds(ctx, &snapshot)); err != nil {
		return snapshot, err
	}
	in, err := p.readInput(ctx)
	if err != nil {
		return snapshot, err
	}
	p.showOwnWrites(in)
	snapshot.Project = in.Project
	fingerprint := inputFingerprint(in)
	var own *layout
	if snapshot.Refusal == "" {
		own = p.ownLayout(in, fingerprint)
		snapshot.Refusal, snapshot.Layout = release.Unusable(own.Layout, own.faults), own.Layout
	}
	if snapshot.Refusal != "" {
		p.upkeep, err = p.planHold(ctx, in, nil)
		return snapshot, err
	}
	if p.upkeep, err = p.planHold(ctx, in, own.Order); err != nil {
		return snapshot, err
	}
	snapshot.HealthWaitsForOwnAppGraph = in.HealthWaitsForOwnAppGraph
	snapshot.Apps, snapshot.Contested = make(map[string]*argoapi.Application, len(in.Apps)), map[string]string{}
	for _, app := range in.Apps {
		id := app.ID()
		home := app.Status.ControllerNamespace
		isForeign := home != "" && !slices.Contains(p.options.AppNamespaces, home)
		if own.Nodes[id] != nil || !isForeign && p.mayKnowOf(app.Namespace) {
			snapshot.Apps[id] = app.Application
		}
		if own.Nodes[id] != nil && isForeign {
			snapshot.Contested[id] = "belongs to the Argo CD in namespace " + home + ", which is not among the controller's --app-namespaces"
		}
	}
	return snapshot, p.readOtherGraphs(ctx, &snapshot, in, fingerprint)
}

func (p *pass) ownLayout(in ordering.Input, fingerprint uint64) *layout {
	in, isCorrected := in.StillLeaving(p.memory.state.Removals())
	in.Successors = p.memory.state.Successors()
	if isCorrected || len(in.Successors) > 0 {
		fingerprint = inputFingerprint(in)
	}
	return p.layouts.of(p.graph, in, fingerprint)
}

// mayKnowOf keeps a tenant's AppGraph from naming or refreshing the apps of other tenants.
func (p *pass) mayKnowOf(namespace string) bool {
	return p.graph.Namespace == p.options.AppNamespaces[0] || namespace == p.graph.Namespace || slices.Contains(p.graph.Spec.Namespaces, namespace)
}

// readOtherGraphs leaves an app that two AppGraphs select to the older one.
func (p *pass) readOtherGraphs(ctx context.Context, snapshot *model.Snapshot, in ordering.Input, fingerprint uint64) error {
	graphs, err := p.allGraphs(ctx)
	snapshot.Overlaps = map[string]string{}
	for i := range graphs {
		other := &graphs[i]
		if other.UID == p.graph.UID || other.DeletionTimestamp != nil || p.options.limits().Refusal(other) != "" {
			continue
		}
		name, theirs := argoapi.ID(other.Namespace, other.Name), p.layouts.of(other, in, fingerprint)
		older := cmp.Or(other.CreationTimestamp.Compare(p.graph.CreationTimestamp.Time), cmp.Compare(name, argoapi.ID(p.graph.Namespace, p.graph.Name))) < 0
		for _, id := range snapshot.Layout.Apps {
			if node := theirs.Nodes[id]; node != nil && node.Selected() {
				if snapshot.Overlaps[id] = name; older {
					snapshot.Contested[id] = "is left to the older AppGraph " + name + ", which selects it too"
				}
			}
		}
		snapshot.Others = append(snapshot.Others, &other.Status)
	}
	return err
}

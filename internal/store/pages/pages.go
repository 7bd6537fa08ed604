// Package pages keeps the records of an AppGraph that has too many apps for one object in StatusPages beside it.
//
// A page is named for its content and written before the status that lists it, so no crash can tear the two.
package pages

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

const (
	// mostInline keeps a status, at up to 700 bytes an app, within etcd's 1.5 MiB. A ring's apps have longer records.
	mostInline        = 2000
	mostInlineInRings = 1000
	// pageBytes stays under 1 MiB in base64.
	pageBytes = 700 << 10
	labelPage = "syncdag.io/page"
)

// fitsInline also weighs the ledger, which has the records of the apps that a parent has yet to prune.
func fitsInline(appGraph *v1alpha1.AppGraph, status v1alpha1.AppGraphStatus) bool {
	most := mostInline
	if appGraph.Spec.Rings != nil {
		most = mostInlineInRings
	}
	return len(status.Apps) <= most && len(status.Ledger) <= pageBytes
}

// Split returns a status that fits its AppGraph, and the pages that it then lists.
func Split(appGraph *v1alpha1.AppGraph, status v1alpha1.AppGraphStatus) (v1alpha1.AppGraphStatus, []v1alpha1.StatusPage) {
	status.Pages = nil
	if fitsInline(appGraph, status) {
		return status, nil
	}
	whole := bytes.NewBuffer(append(binary.AppendUvarint(nil, uint64(len(status.Ledger))), status.Ledger...))
	writer, _ := gzip.NewWriterLevel(whole, gzip.BestSpeed) // a valid level
	// Plain data goes into a buffer, so neither can fail.
	_ = json.NewEncoder(writer).Encode(status.Apps)
	_ = writer.Close()
	var pages []v1alpha1.StatusPage
	for data := range slices.Chunk(whole.Bytes(), pageBytes) {
		page := v1alpha1.StatusPage{Data: data}
		page.Namespace, page.Name = appGraph.Namespace, appGraph.Name+"-"+argoapi.Hash(string(appGraph.UID), string(data))
		page.Labels = map[string]string{v1alpha1.LabelGraphUID: string(appGraph.UID), labelPage: strings.TrimPrefix(page.Name, appGraph.Name+"-")}
		page.OwnerReferences = []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "AppGraph", Name: appGraph.Name, UID: appGraph.UID}}
		pages, status.Pages = append(pages, page), append(status.Pages, page.Name)
	}
	status.Apps, status.Ledger = nil, nil
	return status, pages
}

// Fill puts what is on an AppGraph's pages back into its status. A page that has been replaced since gives a NotFound error.
func Fill(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph) error {
	if appGraph.Status.Pages == nil {
		return nil
	}
	whole := &bytes.Buffer{}
	for _, name := range appGraph.Status.Pages {
		page := &v1alpha1.StatusPage{}
		if err := reader.Get(ctx, client.ObjectKey{Namespace: appGraph.Namespace, Name: name}, page); err != nil {
			return fmt.Errorf("reading the records of AppGraph %s: %w", appGraph.Name, err)
		}
		whole.Write(page.Data)
	}
	length, _ := binary.ReadUvarint(whole) // without one, what follows is no gzip either
	ledger := whole.Next(int(min(length, math.MaxInt32)))
	records, err := gzip.NewReader(whole)
	if err == nil {
		err = json.NewDecoder(records).Decode(&appGraph.Status.Apps)
	}
	if err != nil {
		return fmt.Errorf("the StatusPages of AppGraph %s are damaged; delete them, and the controller starts new records: %w", appGraph.Name, err)
	}
	appGraph.Status.Ledger = ledger
	return nil
}

// Get reads an AppGraph with all its records.
func Get(ctx context.Context, reader client.Reader, key client.ObjectKey) (appGraph *v1alpha1.AppGraph, err error) {
	wasReplaced := func(err error) bool { return apierrors.IsNotFound(err) && appGraph.Status.Pages != nil }
	err = retry.OnError(retry.DefaultRetry, wasReplaced, func() error {
		appGraph = &v1alpha1.AppGraph{}
		if err := reader.Get(ctx, key, appGraph); err != nil {
			return err
		}
		return Fill(ctx, reader, appGraph)
	})
	return appGraph, err
}

// DeleteAllBut deletes an AppGraph's other pages.
func DeleteAllBut(ctx context.Context, writer client.Writer, appGraph *v1alpha1.AppGraph, kept []string) error {
	selector := labels.SelectorFromSet(labels.Set{v1alpha1.LabelGraphUID: string(appGraph.UID)})
	for _, name := range kept {
		other, err := labels.NewRequirement(labelPage, selection.NotEquals, []string{strings.TrimPrefix(name, appGraph.Name+"-")})
		if err != nil {
			return err
		}
		selector = selector.Add(*other)
	}
	return writer.DeleteAllOf(ctx, &v1alpha1.StatusPage{}, client.InNamespace(appGraph.Namespace), client.MatchingLabelsSelector{Selector: selector})
}

package order

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// InBinaryTree reports whether the app asks for its wave to be read as a place in a binary tree.
func InBinaryTree(app *App) bool {
	is := func(annotation, value string) bool {
		return strings.EqualFold(strings.TrimSpace(app.Annotations[annotation]), value)
	}
	return is(v1alpha1.AnnotationBinaryTree, "true") || is(v1alpha1.AnnotationWaveOrder, "BTree")
}

// treeAncestor puts wave n after n/2, or else after its nearest ancestor that
// exists. Waves below 1 are in no tree: they come first, one after another.
func treeAncestor(ranks []int, i int) (int, bool) {
	for ancestor := ranks[i] / 2; ancestor >= 1; ancestor /= 2 {
		if _, exists := slices.BinarySearch(ranks, ancestor); exists {
			return ancestor, true
		}
	}
	firstInTree, _ := slices.BinarySearch(ranks, 1)
	return previousRank(ranks, min(i, firstInTree))
}

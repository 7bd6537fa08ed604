package pages

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestWhenAStatusIsSplit(t *testing.T) {
	for name, test := range map[string]struct {
		apps, ledgerBytes int
		rings             []v1alpha1.Ring
		isSplit           bool
	}{
		"as many apps as fit":          {apps: mostInline, ledgerBytes: 1},
		"one more":                     {apps: mostInline + 1, ledgerBytes: 1, isSplit: true},
		"fewer fit with rings":         {apps: mostInlineInRings + 1, ledgerBytes: 1, rings: []v1alpha1.Ring{{Name: "canary"}}, isSplit: true},
		"a root that has dropped many": {apps: 1, ledgerBytes: 2 * pageBytes, isSplit: true},
	} {
		t.Run(name, func(t *testing.T) {
			appGraph := &v1alpha1.AppGraph{Spec: v1alpha1.AppGraphSpec{Rings: test.rings}}
			status, pages := Split(appGraph, v1alpha1.AppGraphStatus{Apps: make([]v1alpha1.AppStatus, test.apps), Ledger: make([]byte, test.ledgerBytes)})
			if isSplit := pages != nil; isSplit != test.isSplit || isSplit != (status.Ledger == nil) {
				t.Errorf("got %d pages, and %d bytes of the ledger inline", len(pages), len(status.Ledger))
			}
		})
	}
}

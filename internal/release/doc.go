// Package release holds every decision of a release, and does no I/O.
//
// Decide says what an AppGraph's controller must do, and Step.Move what one app's step must do.
// Both take the world at one moment and return plain values; docs/architecture.md has the vocabulary.
package release

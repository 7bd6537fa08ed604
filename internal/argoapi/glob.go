package argoapi

import (
	"fmt"
	"strings"

	"github.com/gobwas/glob"
)

// Match reports whether a value matches one of Argo CD's globs. It fails for a pattern that cannot be used.
func Match(pattern, value string) (matches bool, err error) {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == value, nil
	}
	// The library compiles some patterns, such as "web{", and then panics on some values.
	defer func() {
		if recover() != nil {
			matches, err = false, fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}()
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return false, fmt.Errorf("%q is not a valid pattern: %w", pattern, err)
	}
	return compiled.Match(value), nil
}

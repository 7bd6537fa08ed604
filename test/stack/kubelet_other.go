//go:build !linux

package stack

import "errors"

func (s *Stack) runBesideKubelet() (int, error) { return 0, errors.New("NODE=real needs Linux") }

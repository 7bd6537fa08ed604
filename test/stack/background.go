package stack

import "os/exec"

// Background is a Command that a terminal's Ctrl-C does not reach.
func (s *Stack) Background(name string, args ...string) *exec.Cmd {
	command := s.Command(name, args...)
	command.SysProcAttr = ownGroup()
	return command
}

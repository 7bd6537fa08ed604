// Package git asks the git program about a checkout.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Run returns what git prints in a folder. env is added to the environment.
func Run(ctx context.Context, folder string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", folder}, args...)...)
	var complaint strings.Builder
	command.Env, command.Stderr = append(os.Environ(), env...), &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(complaint.String()), err)
	}
	return strings.TrimSpace(string(out)), nil
}

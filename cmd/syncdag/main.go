// Command syncdag releases Argo CD Applications in dependency order.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/syncdag/syncdag/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(cli.Execute(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}

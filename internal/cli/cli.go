package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow/encode"
)

// cli is what all commands share: the streams, and the way to the cluster.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// started is set once the arguments have been accepted.
	started    bool
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	connected  client.WithWatch
	// windsDown is set by a command that has work to finish after a signal.
	windsDown atomic.Bool
}

func (c *cli) addKubeFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "path of the kubeconfig file")
	clientcmd.BindOverrideFlags(&c.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
	flags.Lookup("namespace").Usage = "namespace of the Applications and AppGraphs (default argocd)"
	flags.Lookup("context").Usage = "kubeconfig context; kubectl's other connection flags work too"
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
}

// namespace does not follow the kubeconfig, whose namespace is rarely Argo CD's.
func (c *cli) namespace() string {
	return cmp.Or(c.overrides.Context.Namespace, v1alpha1.DefaultArgoCDNamespace)
}

func (c *cli) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, badInput("this needs a cluster, and there is no kubeconfig; set KUBECONFIG or --kubeconfig")
	} else if err != nil {
		return nil, badInput("reading the kubeconfig: %w", err)
	}
	config.UserAgent, config.WarningHandler = "syncdag/"+currentVersion(), rest.NoWarnings{}
	return config, nil
}

func (c *cli) connect() (client.WithWatch, error) {
	if c.connected != nil {
		return c.connected, nil
	}
	config, err := c.restConfig()
	if err == nil {
		c.connected, err = kube.NewClient(config)
	}
	return c.connected, err
}

// sayf writes a line of progress.
func (c *cli) sayf(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stderr, argoapi.WithoutPasswords(fmt.Sprintf(format, args...)))
}

func (c *cli) warn(faults ordering.Faults) {
	for _, warning := range faults.Warnings() {
		c.sayf("%s", warning)
	}
}

// print writes a result.
func (c *cli) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}

func (c *cli) printEncoded(data []byte, err error) error {
	if err != nil {
		return err
	}
	return c.print(string(data))
}

// printAs writes data as JSON, or else the text.
func printAs[T any](c *cli, format *choice, data T, text string) error {
	if format.value == "json" {
		return c.printEncoded(encode.Indented(data))
	}
	return c.print(text)
}

// terminalSize returns 80 by 24, and false, for a stream that is no terminal.
func terminalSize(stream io.Writer) (width, height int, isTerminal bool) {
	if file, isFile := stream.(*os.File); isFile && os.Getenv("TERM") != "dumb" {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width, height, true
		}
	}
	return 80, 24, false
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (f *choice) String() string { return f.value }
func (f *choice) Type() string   { return strings.Join(f.allowed, "|") }

func (f *choice) Set(value string) error {
	found := slices.IndexFunc(f.allowed, func(word string) bool { return strings.EqualFold(word, value) })
	if found < 0 {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	f.value = f.allowed[found]
	return nil
}

func choiceFlag(command *cobra.Command, name, shorthand, usage, initial string, allowed ...string) *choice {
	flag := &choice{initial, allowed}
	command.Flags().VarP(flag, name, shorthand, usage)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return flag
}

// outputFlag adds -o. The first format is the default.
func outputFlag(command *cobra.Command, formats ...string) *choice {
	return choiceFlag(command, "output", "o", "output format", formats[0], formats...)
}

// Package gate carries out the library's gates that ask something other than Argo CD.
// They always run in a pod, as the workflow's account, and never with the rights of a controller or of a person.
package gate

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/duration"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/gate/prometheus"
	"github.com/syncdag/syncdag/internal/standalone/gate/promql"
	"github.com/syncdag/syncdag/internal/standalone/gate/resource"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// Summaries has a line for each template that is such a gate.
var Summaries = map[string]string{
	templates.Prometheus: "Pass once a Prometheus query has stayed within bounds for a time",
	templates.Resource:   "Wait until an object exists, or has a condition",
}

// Environment is what a gate gets from its pod.
type Environment struct {
	Cluster func() (client.WithWatch, error)
	// Secret is the mounted one that the parameter secret names.
	Secret fs.FS
	// Report may be called from several goroutines.
	Report func(line string)
}

// Call is one template with all its parameters.
type Call struct {
	template   string
	parameters map[string]*string
}

// New adds the template's parameters to the flags, with the library's defaults.
func New(template string, flags *pflag.FlagSet) Call {
	call := Call{template, map[string]*string{}}
	inputs, _ := templates.Inputs(template)
	for _, input := range inputs {
		initial := ""
		if input.Default != nil {
			initial = input.Default.String()
		}
		if input.Name != "image" {
			call.parameters[input.Name] = flags.String(input.Name, initial, input.Description.String())
		}
	}
	return call
}

func (c Call) text(name string) string { return *c.parameters[name] }

func (c Call) duration(name string) time.Duration {
	parsed, _ := duration.Parse(c.text(name)) // Check has seen it
	return parsed
}

func (c Call) number(name string, unset float64) float64 {
	if parsed, err := strconv.ParseFloat(c.text(name), 64); err == nil {
		return parsed
	}
	return unset
}

func (c Call) clusters() []string {
	return strings.FieldsFunc(c.text(templates.ReleaseCluster), func(r rune) bool { return r == '\n' })
}

// Check reports parameters that make no sense.
func (c Call) Check() error {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.parameters)) {
		values[name] = c.text(name)
		// The target may be a ring.
		if bad := ordering.CheckParameter(name, values[name]); bad != nil && name != workflow.ParameterTarget {
			return fmt.Errorf("%s: %s. %s", name, bad.Cause, bad.Remedy)
		}
	}
	if bad := ordering.CheckTogether(c.template, values); bad != nil {
		return fmt.Errorf("%s. %s", bad.Cause, bad.Remedy)
	}
	return nil
}

// Run carries out a call that has passed Check. It returns nil if the gate has passed.
func (c Call) Run(ctx context.Context, env Environment) error {
	if c.template == templates.Prometheus {
		return c.runPrometheus(ctx, env)
	}
	return c.runResource(ctx, env)
}

func (c Call) runResource(ctx context.Context, env Environment) error {
	// A namesake in this cluster says nothing of the object in another.
	isElsewhere := func(cluster string) bool { return cluster != argoapi.LocalCluster }
	if c.text("cluster") == "" && slices.ContainsFunc(c.clusters(), isElsewhere) {
		return fmt.Errorf("the release goes to %s, but this gate sees only the cluster that it runs in; if the object is there, add the parameter cluster: %s",
			ordering.Some(c.clusters()), argoapi.LocalCluster)
	}
	cluster, err := env.Cluster()
	if err != nil {
		return err
	}
	return resource.Gate{
		APIVersion: c.text("api-version"), Kind: c.text("kind"), Namespace: c.text("namespace"), Name: c.text("name"),
		Condition: c.text("condition"), Timeout: c.duration("timeout"),
	}.Run(ctx, cluster, env.Report)
}

func (c Call) runPrometheus(ctx context.Context, env Environment) error {
	queries, err := c.queries()
	if err != nil {
		return fmt.Errorf("the query %w", err)
	}
	server, err := c.server(env)
	if err != nil {
		return err
	}
	return prometheus.Gate{
		Min: c.number("min", math.Inf(-1)), Max: c.number("max", math.Inf(1)),
		Duration: c.duration("duration"), Interval: c.duration("interval"), Timeout: c.duration("timeout"),
	}.Run(ctx, server, queries, env.Report)
}

func (c Call) server(env Environment) (*prometheus.Server, error) {
	if c.text("url") != "" {
		return prometheus.AtURL(c.text("url"))
	}
	server, err := prometheus.FromSecret(env.Secret)
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", c.text("secret"), err)
	}
	return server, nil
}

// queries has one for each cluster of a ring, so that none can pass on the data of the others.
func (c Call) queries() (map[string]*promql.Query, error) {
	query, err := promql.Parse(c.text("query"))
	if err != nil {
		return nil, err
	}
	values := c.variables()
	if !query.Uses(promql.Cluster) || len(c.clusters()) < 2 {
		filled, err := query.Fill(values)
		return map[string]*promql.Query{"": filled}, err
	}
	queries := map[string]*promql.Query{}
	for _, cluster := range c.clusters() {
		values[promql.Cluster] = []string{cluster}
		if queries["cluster "+cluster], err = query.Fill(values); err != nil {
			return nil, err
		}
	}
	return queries, nil
}

func (c Call) variables() map[promql.Variable][]string {
	target := c.text(workflow.ParameterTarget)
	values := map[promql.Variable][]string{
		promql.App:      {target[strings.Index(target, "/")+1:]},
		promql.Cluster:  c.clusters(),
		promql.Release:  {c.text(templates.ReleaseNumber)},
		promql.Revision: strings.Fields(c.text(templates.ReleaseRevision)),
	}
	for _, revision := range values[promql.Revision] {
		values[promql.ShortRevision] = append(values[promql.ShortRevision], argoapi.Short([]string{revision}))
	}
	return values
}

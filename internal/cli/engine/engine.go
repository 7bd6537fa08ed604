// Package engine reads how an Argo Workflows controller is set up.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// DefaultConfigMap is the engine's ConfigMap unless a flag names another.
const DefaultConfigMap = "workflow-controller-configmap"

// Engine is one workflow-controller.
type Engine struct {
	// Namespace is where it runs. Managed is the one namespace that it serves, or "" for all.
	Namespace, Managed string
	// Container is empty where only the ConfigMap was found.
	Container corev1.Container
	Config    Config
}

// Config is the part of the engine's ConfigMap that bears on releases.
type Config struct {
	InstanceID           string `json:"instanceID"`
	Namespace            string `json:"namespace"`
	WorkflowRestrictions struct {
		TemplateReferencing string `json:"templateReferencing"`
	} `json:"workflowRestrictions"`
	Persistence struct {
		NodeStatusOffload bool `json:"nodeStatusOffLoad"`
	} `json:"persistence"`
	Executor struct {
		SecurityContext corev1.SecurityContext `json:"securityContext"`
	} `json:"executor"`
	WorkflowDefaults struct {
		Spec wfv1.WorkflowSpec `json:"spec"`
	} `json:"workflowDefaults"`
}

// Read returns the engine that runs in a container of a namespace.
func Read(ctx context.Context, reader client.Reader, namespace string, container corev1.Container) (Engine, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsWhitelist.UnknownFlags = true
	name, namespaced, managed := flags.String("configmap", DefaultConfigMap, ""), flags.Bool("namespaced", false, ""), flags.String("managed-namespace", "", "")
	_ = flags.Parse(slices.Concat(container.Command, container.Args)) // the engine would not be running on flags that fail
	engine, stored := Engine{Namespace: namespace, Container: container}, &corev1.ConfigMap{}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: *name}, stored)
	if err == nil {
		engine.Config, err = parseConfig(stored.Data)
	}
	if engine.Managed = engine.Config.Namespace; *namespaced {
		engine.Managed = cmp.Or(*managed, namespace)
	}
	if err != nil {
		return engine, fmt.Errorf("reading ConfigMap %s/%s: %w", namespace, *name, err)
	}
	return engine, nil
}

// parseConfig takes both forms: all settings under the key "config", or each under a key of its own.
func parseConfig(data map[string]string) (config Config, err error) {
	if whole, found := data["config"]; found {
		return config, yaml.Unmarshal([]byte(whole), &config)
	}
	fields := map[string]json.RawMessage{}
	for name, value := range data {
		if fields[name], err = yaml.YAMLToJSON([]byte(value)); err != nil {
			return config, fmt.Errorf("%s: %w", name, err)
		}
	}
	whole, err := json.Marshal(fields)
	if err != nil {
		return config, err
	}
	err = yaml.Unmarshal(whole, &config)
	return config, err
}

// Variable returns the value of an environment variable of the engine's.
func (e Engine) Variable(name string) string {
	for _, variable := range e.Container.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// Serves reports whether the engine looks at Workflows in the namespace.
func (e Engine) Serves(namespace string) bool { return e.Managed == "" || e.Managed == namespace }

// NeedsReference reports whether the engine refuses a Workflow that has a spec of its own.
func (e Engine) NeedsReference() bool {
	return slices.Contains([]string{"Strict", "Secure"}, e.Config.WorkflowRestrictions.TemplateReferencing)
}

// AlwaysOffloads reports whether the nodes of every Workflow go to a database, and not only those of one that is too large.
func (e Engine) AlwaysOffloads() bool {
	return e.Config.Persistence.NodeStatusOffload && strings.EqualFold(e.Variable("ALWAYS_OFFLOAD_NODE_STATUS"), "true")
}

// ExecutorIsRestricted reports whether the containers that the engine adds to a pod meet the restricted Pod Security level.
func (e Engine) ExecutorIsRestricted() bool {
	own := e.Config.Executor.SecurityContext
	return !ptr.Deref(own.AllowPrivilegeEscalation, true) && own.Capabilities != nil && slices.Contains(own.Capabilities.Drop, "ALL")
}

// RequeueTime is how long the engine lets a change wait.
func (e Engine) RequeueTime() time.Duration {
	if set, err := time.ParseDuration(e.Variable("DEFAULT_REQUEUE_TIME")); err == nil {
		return set
	}
	return 10 * time.Second
}

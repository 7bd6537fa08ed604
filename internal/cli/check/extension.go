package check

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/extension"
	"github.com/syncdag/syncdag/internal/view/extension/setup"
)

const (
	installRemedy = "Run `syncdag install` with --extension, or set the chart's value extension."
	argoCDRemedy  = "Add what `syncdag extension` prints to Argo CD's installation."
)

var accesses = []extension.Access{extension.View, extension.Act}

// extensionCheck gathers what the extension lacks. No release needs it, so each is only a warning.
type extensionCheck struct {
	*checker
	argoCD string
}

func (c *checker) extension(ctx context.Context, workloads []workload) {
	e := extensionCheck{c, c.options.AppNamespaces[0]}
	arguments, _ := installedArguments(ctx, c.client, c.options.Namespace) // then the other parts tell whether it is wanted
	listens := slices.ContainsFunc(arguments, func(argument string) bool {
		address, isIt := strings.CutPrefix(argument, "--extension-address=")
		return isIt && address != "0"
	})
	if !listens && !e.isWantedByArgoCD(ctx) {
		c.add("extension", Passed, "the extension for Argo CD's UI is not set up; `syncdag extension --help` tells how", "")
		return
	}
	before := len(c.items)
	if !listens && arguments != nil {
		e.lacks("the controller does not listen for Argo CD", installRemedy)
	}
	e.service(ctx)
	e.secret(ctx)
	e.backends(ctx)
	e.rights(ctx)
	e.script(ctx)
	e.server(ctx, workloads)
	if len(c.items) == before {
		c.add("extension", Passed, "the extension for Argo CD's UI has all its parts", "")
	}
}

func (e extensionCheck) lacks(what, remedy string) {
	e.add("extension", Warning, "for the extension, "+what, remedy)
}

// settings returns the data of one of Argo CD's ConfigMaps. One that is missing has none.
func (e extensionCheck) settings(ctx context.Context, name string) (map[string]string, error) {
	stored := &corev1.ConfigMap{}
	err := e.client.Get(ctx, client.ObjectKey{Namespace: e.argoCD, Name: name}, stored)
	data := map[string]string{}
	for key, value := range stored.BinaryData {
		data[key] = string(value)
	}
	maps.Copy(data, stored.Data)
	return data, client.IgnoreNotFound(err)
}

func (e extensionCheck) unread(err error) {
	e.lacks("a part cannot be read: "+err.Error(), "Run this as someone who may read it.")
}

func (e extensionCheck) isWantedByArgoCD(ctx context.Context) bool {
	settings, _ := e.settings(ctx, argoapi.SettingsName) // one who may not read it cannot have set it up
	script, _ := e.settings(ctx, extension.Name)
	return settings[extension.View.Setting()] != "" || settings[extension.Act.Setting()] != "" || len(script) > 0
}

func (e extensionCheck) service(ctx context.Context) {
	err := e.client.Get(ctx, client.ObjectKey{Namespace: e.options.Namespace, Name: extension.Name}, &corev1.Service{})
	if apierrors.IsNotFound(err) {
		e.lacks("the Service "+extension.Name+" is missing", installRemedy)
	} else if err != nil {
		e.unread(err)
	}
}

func (e extensionCheck) secret(ctx context.Context) {
	secret := &corev1.Secret{}
	err := e.client.Get(ctx, client.ObjectKey{Namespace: e.argoCD, Name: extension.Name}, secret)
	view, act := string(secret.Data[extension.View.Key]), string(secret.Data[extension.Act.Key])
	switch subject := "the Secret " + extension.Name; {
	case apierrors.IsNotFound(err):
		e.lacks(subject+" is missing", installRemedy)
	case err != nil:
		e.unread(err)
	case secret.Labels["app.kubernetes.io/part-of"] != "argocd":
		e.lacks(subject+" lacks the label by which Argo CD finds it", installRemedy)
	case view == "" || act == "":
		e.lacks(subject+" has yet to be filled in", "The controller's log says why. Once it is, restart argocd-server.")
	case view == act:
		e.lacks(subject+" has one value for viewing and acting, so nobody may act", "Remove its data, and restart the controller and then argocd-server.")
	}
}

func (e extensionCheck) backends(ctx context.Context) {
	settings, err := e.settings(ctx, argoapi.SettingsName)
	if err != nil {
		e.unread(err)
		return
	}
	for _, access := range accesses {
		switch backend := settings[access.Setting()]; {
		case backend == "":
			e.lacks("argocd-cm lacks "+access.Setting(), argoCDRemedy)
		case !strings.Contains(backend, access.SecretReference()):
			e.lacks(fmt.Sprintf("%s of argocd-cm does not send %s", access.Setting(), access.SecretReference()), argoCDRemedy)
		case !strings.Contains(backend, "//"+extension.Name+"."+e.options.Namespace+"."):
			e.lacks(fmt.Sprintf("%s of argocd-cm does not lead to the controller in namespace %s", access.Setting(), e.options.Namespace), argoCDRemedy)
		}
	}
}

func (e extensionCheck) rights(ctx context.Context) {
	settings, err := e.settings(ctx, "argocd-rbac-cm")
	if err != nil {
		e.unread(err)
		return
	}
	// A policy may use globs, so this does not tell which names it allows.
	invokes := regexp.MustCompile(`(?m)^\s*p\s*,[^,]+,\s*(extensions|\*)\s*,\s*(invoke|\*)\s*,\s*(syncdag|\*)[^,]*,\s*allow`)
	if !slices.ContainsFunc(slices.Collect(maps.Values(settings)), invokes.MatchString) {
		e.lacks("argocd-rbac-cm lets nobody invoke "+extension.View.Name, argoCDRemedy)
	}
}

func (e extensionCheck) script(ctx context.Context) {
	switch files, err := e.settings(ctx, extension.Name); {
	case err != nil:
		e.unread(err)
	case files[setup.ScriptFile] == "":
		e.lacks("the ConfigMap "+extension.Name+" with the script is missing", argoCDRemedy)
	case !strings.Contains(files[setup.ScriptFile], strings.TrimSpace(setup.Script())):
		e.lacks("the script in the ConfigMap "+extension.Name+" is of another version of syncdag", argoCDRemedy)
	}
}

func (e extensionCheck) server(ctx context.Context, workloads []workload) {
	servers := slices.DeleteFunc(program{command: "argocd-server"}.among(workloads), func(w workload) bool { return w.namespace != e.argoCD })
	if len(servers) == 0 {
		e.lacks("no workload in namespace "+e.argoCD+" is seen to run argocd-server", "Without it Argo CD has no UI. Run this as someone who may list Deployments.")
		return
	}
	parameters, err := e.settings(ctx, "argocd-cmd-params-cm")
	if err != nil {
		e.unread(err)
		return
	}
	for _, server := range servers {
		if parameters[setup.ProxySetting] != "true" && !turnsProxyOn(server.Container) {
			e.lacks("Argo CD's proxy is off: argocd-cmd-params-cm lacks "+setup.ProxySetting, argoCDRemedy)
		}
		hasScript := func(mount corev1.VolumeMount) bool {
			return mount.Name == extension.Name && strings.HasPrefix(mount.MountPath, setup.Folder)
		}
		if !slices.ContainsFunc(server.VolumeMounts, hasScript) {
			e.lacks("argocd-server does not mount the script under "+setup.Folder, argoCDRemedy)
		}
	}
}

func turnsProxyOn(server corev1.Container) bool {
	const flag = "--enable-proxy-extension"
	words := slices.Concat(server.Command, server.Args)
	return slices.Contains(words, flag) || slices.Contains(words, flag+"=true") ||
		slices.Contains(server.Env, corev1.EnvVar{Name: "ARGOCD_SERVER_ENABLE_PROXY_EXTENSION", Value: "true"})
}

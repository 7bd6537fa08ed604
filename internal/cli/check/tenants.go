package check

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installedArguments returns those of the controller, or nil where it is not installed.
func installedArguments(ctx context.Context, reader client.Reader, namespace string) (arguments []string, err error) {
	installed := &appsv1.Deployment{}
	err = reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "syncdag-controller"}, installed)
	for _, container := range installed.Spec.Template.Spec.Containers {
		arguments = slices.Concat(arguments, container.Command, container.Args)
	}
	return arguments, client.IgnoreNotFound(err)
}

func (c *checker) tenants(ctx context.Context) {
	arguments, _ := installedArguments(ctx, c.client, c.options.Namespace) // one who may not read them cannot change them either
	hasTenants := slices.ContainsFunc(arguments, func(argument string) bool {
		return strings.HasPrefix(argument, "--app-namespaces=") && strings.Contains(argument, ",")
	})
	if slices.Contains(arguments, "--restrict-tenants=false") && (hasTenants || len(c.options.AppNamespaces) > 1) {
		c.add("tenants", Warning, "an AppGraph outside Argo CD's namespace may run any image and gate, and so sync any app",
			"Run `syncdag install` without --restrict-tenants=false, with --tenant-images, --tenant-service-accounts and --tenant-templates for what they need.")
	}
}

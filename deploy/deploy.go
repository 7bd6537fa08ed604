// Package deploy holds what `syncdag install` applies. The kustomization and the chart use the same files.
package deploy

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow/encode"
	"github.com/syncdag/syncdag/templates"
)

var (
	//go:embed namespace.yaml
	namespace string
	//go:embed crd.yaml
	crd string
	//go:embed controller.yaml
	controller string
	//go:embed diagnose.yaml
	diagnose string
	//go:embed policy.yaml
	policy string
	//go:embed extension/extension.yaml
	extension string
)

// Options say where syncdag goes. Each may be left out.
type Options struct {
	Image string
	// Namespace holds the controller, the Workflows and their pods.
	Namespace string
	// AppNamespaces hold the Applications and AppGraphs. Argo CD's own comes first.
	AppNamespaces       []string
	AllowCrossNamespace bool
	// UnrestrictedTenants lets AppGraphs outside Argo CD's namespace name any account, image and gate.
	// Otherwise they may name only those that the globs of the lists match, and likewise the receivers of notifications.
	UnrestrictedTenants                                                       bool
	TenantServiceAccounts, TenantImages, TenantTemplates, TenantNotifications []string
	// LibraryOnly leaves out the CRD and the controller.
	LibraryOnly bool
	// Diagnose adds the right to read workloads, pods and events in all namespaces.
	Diagnose bool
	// Extension has the controller serve the view in Argo CD's UI.
	Extension bool
	// PlatformUser leaves the user ID of the library's pods to the platform, as OpenShift requires.
	PlatformUser bool
	// Network is how notifications get out.
	Network Network
}

const separator = "---\n"

// YAML returns the manifests, in the order in which they can be applied.
func YAML(options Options) (string, error) {
	own, image := cmp.Or(options.Namespace, v1alpha1.DefaultWorkflowNamespace), cmp.Or(options.Image, templates.DefaultImage)
	apps := options.AppNamespaces
	if len(apps) == 0 {
		apps = []string{v1alpha1.DefaultArgoCDNamespace}
	}
	// The values are put into YAML as text, which is safe only for valid ones.
	for _, name := range append([]string{own}, apps...) {
		if validation.IsDNS1123Label(name) != nil {
			return "", fmt.Errorf("%q is not a valid namespace", name)
		}
	}
	if err := ordering.CheckImage(image); err != nil {
		return "", err
	}
	library, err := libraryYAML(image, apps[0], options.PlatformUser)
	if err != nil {
		return "", err
	}
	network, err := options.Network.configMaps(own)
	if err != nil {
		return "", err
	}
	documents := []string{strings.Replace(namespace, "name: syncdag", "name: "+strconv.Quote(own), 1), string(library)}
	placed := templates.RBAC
	if !options.LibraryOnly {
		documents = slices.Insert(documents, 1, strings.TrimPrefix(crd, separator))
		documents = append(documents, policyYAML(apps[0]))
		documents = append(documents, network...)
		if options.Extension {
			documents = append(documents, extensionYAML(own, apps[0]))
		}
		placed += separator + controller
	}
	if options.Diagnose {
		placed += separator + diagnose
	}
	for document := range strings.SplitSeq(placed, separator) {
		copies := apps[:1]
		if strings.Contains(document, "namespace: argocd") {
			copies = apps
		}
		for _, appNamespace := range copies {
			documents = append(documents, strings.NewReplacer(
				"namespace: argocd", "namespace: "+strconv.Quote(appNamespace),
				"namespace: syncdag", "namespace: "+strconv.Quote(own),
				"namespaces=argocd", "namespaces="+strings.Join(apps, ","),
				"namespaces=syncdag", "namespaces="+own,
				"cross-namespace=false", "cross-namespace="+strconv.FormatBool(options.AllowCrossNamespace),
				"restrict-tenants=true", "restrict-tenants="+strconv.FormatBool(!options.UnrestrictedTenants),
				"- --tenant-service-accounts=", listArgument("tenant-service-accounts", options.TenantServiceAccounts),
				"- --tenant-images=", listArgument("tenant-images", options.TenantImages),
				"- --tenant-templates=", listArgument("tenant-templates", options.TenantTemplates),
				"- --tenant-notifications=", listArgument("tenant-notifications", options.TenantNotifications),
				"extension-address=0", "extension-address="+extensionAddress(options),
				"network: none", "network: "+strconv.Quote(options.Network.digest()),
				templates.DefaultImage, strconv.Quote(image),
			).Replace(document))
		}
	}
	return strings.Join(documents, separator), nil
}

func libraryYAML(image, argoCDNamespace string, platformUser bool) ([]byte, error) {
	library := templates.Library(image, argoCDNamespace)
	if platformUser {
		templates.LeaveUserToPlatform(library)
	}
	return encode.YAML(library)
}

func listArgument(flag string, values []string) string {
	return "- " + strconv.QuoteToASCII("--"+flag+"="+strings.Join(values, ","))
}

// Objects returns the manifests of YAML as objects.
func Objects(options Options) ([]*unstructured.Unstructured, error) {
	text, err := YAML(options)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(text, "\n"+separator) {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

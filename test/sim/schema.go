package sim

import (
	"os"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/test/stack"
)

// applicationSchema is that of Argo CD's own CRD.
var applicationSchema = sync.OnceValue(func() *schema.Structural {
	var crd apiextensionsv1.CustomResourceDefinition
	var properties apiextensions.JSONSchemaProps
	if err := yaml.Unmarshal(must(os.ReadFile(must(stack.ApplicationCRD()))), &crd); err != nil {
		panic(err)
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &properties, nil); err != nil {
		panic(err)
	}
	return must(schema.NewStructural(&properties))
})

// fieldSchema is that of one path in an Application.
type fieldSchema struct {
	structure *schema.Structural
	validator *validate.SchemaValidator
}

// fieldSchemas holds one by its path. A validator is not for concurrent use, so each world has its own.
type fieldSchemas map[string]fieldSchema

func (f fieldSchemas) at(path string) fieldSchema {
	if known, found := f[path]; found {
		return known
	}
	structure := *applicationSchema()
	for name := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		structure = structure.Properties[name]
	}
	f[path] = fieldSchema{&structure, validate.NewSchemaValidator(structure.ToKubeOpenAPI(), nil, path, strfmt.Default)}
	return f[path]
}

// checkAgainstCRD reports a value that the real API server would refuse, or a field that it would drop.
func (w *world) checkAgainstCRD(app string, changes []change) {
	for _, change := range changes {
		value := decode[any](change.Value)
		if value == nil || strings.HasPrefix(change.Path, "/metadata/") {
			continue
		}
		field := w.schemas.at(change.Path)
		err := field.validator.Validate(value).AsError()
		dropped := pruning.PruneWithOptions(value, field.structure, false, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		isRefused := brokenIf(err != nil, "a write to %s is refused: %v", app, err)
		w.truth.enter(schemaRule, worse(isRefused, brokenIf(len(dropped) > 0, "a write to %s loses %v", app, dropped)))
	}
}

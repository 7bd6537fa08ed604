package deploy

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

var updatesSchema = flag.Bool("update", false, "write the JSON schema")

const schemaFile = "appgraph.schema.json"

type schema = apiextensionsv1.JSONSchemaProps

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// forEditors turns a CRD's dialect into plain JSON Schema. The API server drops unknown fields, and an editor must mark them.
func forEditors(field schema) schema {
	for name, property := range field.Properties {
		field.Properties[name] = forEditors(property)
	}
	if field.Items != nil {
		*field.Items.Schema = forEditors(*field.Items.Schema)
	}
	if values := field.AdditionalProperties; values != nil && values.Schema != nil {
		*values.Schema = forEditors(*values.Schema)
	}
	if field.Properties != nil && !ptr.Deref(field.XPreserveUnknownFields, false) {
		field.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	field.Format, field.XIntOrString = "", false
	field.XValidations, field.XPreserveUnknownFields = nil, nil
	field.XListType, field.XListMapKeys, field.XMapType = nil, nil, nil
	return field
}

func only(value string) schema {
	return schema{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: []byte(strconv.Quote(value))}}}
}

func appGraphSchema(t *testing.T) schema {
	t.Helper()
	for document := range strings.SplitSeq(crd, "\n"+separator) {
		var definition apiextensionsv1.CustomResourceDefinition
		must(t, yaml.Unmarshal([]byte(document), &definition))
		if definition.Spec.Names.Kind != "AppGraph" {
			continue
		}
		version := definition.Spec.Versions[0]
		root := forEditors(*version.Schema.OpenAPIV3Schema)
		root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "AppGraph"
		root.Required = []string{"apiVersion", "kind", "spec"}
		root.Properties["apiVersion"] = only(definition.Spec.Group + "/" + version.Name)
		root.Properties["kind"] = only(definition.Spec.Names.Kind)
		root.Properties["status"] = schema{Type: "object", Description: "The controller writes the status."}
		return root
	}
	t.Fatal("crd.yaml has no AppGraph")
	return schema{}
}

func TestTheSchemaIsMadeFromTheCRD(t *testing.T) {
	made, err := json.MarshalIndent(appGraphSchema(t), "", "  ")
	must(t, err)
	made = append(made, '\n')
	if *updatesSchema {
		must(t, os.WriteFile(schemaFile, made, 0o600))
	}
	stored, err := os.ReadFile(schemaFile)
	must(t, err)
	if !bytes.Equal(stored, made) {
		t.Errorf("%s is out of date; run `make generate`", schemaFile)
	}
}

// faultsOf returns what the stored schema says against a document.
func faultsOf(t *testing.T, document string) string {
	t.Helper()
	stored, err := os.ReadFile(schemaFile)
	must(t, err)
	var rules spec.Schema
	must(t, json.Unmarshal(stored, &rules))
	var object any
	must(t, yaml.Unmarshal([]byte(document), &object))
	if err := validate.AgainstSchema(&rules, object, strfmt.Default); err != nil {
		return err.Error()
	}
	return ""
}

const appGraphHeader = "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\n"

func TestEveryExamplePassesTheSchema(t *testing.T) {
	examples, checked := os.DirFS("../examples"), 0
	must(t, fs.WalkDir(examples, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" {
			return err
		}
		content, err := fs.ReadFile(examples, name)
		for document := range strings.SplitSeq(string(content), "\n"+separator) {
			if isPatch := strings.Contains(document, "patch appgraph") && !strings.Contains(document, "\nkind: "); isPatch {
				document = appGraphHeader + document
			}
			if !strings.Contains(document, "kind: AppGraph") {
				continue
			}
			checked++
			if faults := faultsOf(t, document); faults != "" {
				t.Errorf("%s: %s", name, faults)
			}
		}
		return err
	}))
	if checked < 10 {
		t.Errorf("only %d examples were found", checked)
	}
}

func TestTheSchemaMarksMistakes(t *testing.T) {
	for fields, fault := range map[string]string{
		"specs: {}":           "specs",
		"spec: {selecter: 1}": "selecter",
		"spec: {overrides: [{apps: {names: [a]}, before: [{template: approve, parametrs: {}}]}]}": "parametrs",
		"spec: {timeout: soon}":                                 "timeout",
		"spec: {trigger: Sometimes}":                            "trigger",
		"spec: {rings: [{name: a, apps: {}, maxUpdate: true}]}": "maxUpdate",
	} {
		if faults := faultsOf(t, appGraphHeader+fields); !strings.Contains(faults, fault) {
			t.Errorf("%s gives %q", fields, faults)
		}
	}
}

func TestTheSchemaTakesFieldsWhoseKeysAreTheUsers(t *testing.T) {
	const fields = `metadata: {name: a, labels: {team: shop}}
spec: {selector: {matchLabels: {team: shop}}, workflow: {affinity: {nodeAffinity: {}}}}
status: {lastRun: 1}`
	if faults := faultsOf(t, appGraphHeader+fields); faults != "" {
		t.Error(faults)
	}
}

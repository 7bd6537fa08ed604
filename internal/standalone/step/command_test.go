package step

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/templates"
)

// A pod gets a parameter through its arguments, and the controller by its name.
func TestEveryParameterOfTheLibraryIsAFlagWithTheSameDefault(t *testing.T) {
	library := templates.Library("", "")
	for _, name := range templates.Steps {
		template := library.GetTemplateByName(name)
		arguments := strings.Join(template.Container.Args, " ")
		for _, parameter := range template.Inputs.Parameters {
			if parameter.Description == nil {
				t.Errorf("%s: %s is not described", name, parameter.Name)
			}
			if parameter.Name == "image" {
				continue
			}
			flag := New(name).Flags.Lookup(parameter.Name)
			if flag == nil || !strings.Contains(arguments, "--"+parameter.Name+"={{inputs.parameters."+parameter.Name+"}}") {
				t.Fatalf("%s: %s does not reach the step", name, parameter.Name)
			}
			if parameter.Default != nil && !strings.Contains(parameter.Default.String(), "{{") {
				if err := flag.Value.Set(parameter.Default.String()); err != nil || flag.Value.String() != flag.DefValue {
					t.Errorf("%s: %s defaults to %s, but its flag to %s", name, parameter.Name, parameter.Default, flag.DefValue)
				}
			}
		}
	}
}

package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// FieldChange is one value of a spec or a manifest that changes.
type FieldChange struct {
	// Path is such as spec.containers[web].image.
	Path string `json:"path"`
	// From and To are empty where there is no such field. Of a text with several lines, each has the lines that the other lacks.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// IsText marks such a text.
	IsText bool `json:"isText,omitempty"`
	// Hidden marks a Secret's data or a credential, which has neither.
	Hidden bool `json:"hidden,omitempty"`
}

// absent stands for a field that one side lacks. To Helm, that is not the same as null.
type absent struct{}

// decoded keeps numbers as they are written. It returns absent for what is not JSON.
func decoded(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return absent{}
	}
	return value
}

// field is a place in two objects that are being compared.
type field struct {
	path string
	// inValues means that it is among a chart's values, where only a name can tell a credential.
	inValues, hidden bool
	// isCredential goes by its own name, and does not hide the fields in it.
	isCredential bool
}

// valuesFields are those of a source that hold a chart's or a plugin's values.
var valuesFields = []string{"values", "valuesObject", "parameters"}

// secretWords are how the names of values begin that usually become a Secret's data.
var secretWords = []string{"secrets", "secretdata", "secretenv", "secretfiles", "stringdata", "tokens", "passwords"}

func (f field) child(name string) field {
	holdsSecrets := slices.ContainsFunc(secretWords, func(word string) bool { return strings.HasSuffix(strings.ToLower(name), word) })
	f.hidden = f.hidden || f.inValues && (holdsSecrets || argoapi.NamesCredential(name))
	f.isCredential = isCredentialField(name)
	f.inValues = f.inValues || strings.HasSuffix(f.path, ".helm") && slices.Contains(valuesFields, name)
	f.path = strings.TrimPrefix(f.path+"."+name, ".")
	return f
}

// item is for an entry of a list, such as the variable DB_PASSWORD.
func (f field) item(name string) field {
	isVariable := f.inValues || strings.HasSuffix(f.path, ".env") || strings.HasSuffix(f.path, ".parameters")
	// A parameter such as env[0].value has its name in another parameter.
	f.hidden = f.hidden || isVariable && (argoapi.NamesCredential(name) || strings.HasSuffix(name, "].value"))
	f.isCredential = false
	f.path += "[" + name + "]"
	return f
}

// changedFields compares two JSON values of any shape.
func changedFields(at field, before, after any) []FieldChange {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	if strings.HasSuffix(at.path, ".helm.values") {
		before, after = parsedValues(before), parsedValues(after)
		// Text that does not parse has no names to tell credentials by.
		at.hidden = at.hidden || isA[string](before) || isA[string](after)
	}
	switch {
	case isScalar(before) && isScalar(after):
		return []FieldChange{changedValue(at, before, after)}
	case isOrLacks[map[string]any](before) && isOrLacks[map[string]any](after):
		old, _ := before.(map[string]any)
		current, _ := after.(map[string]any)
		return changedObject(at, old, current)
	case isOrLacks[[]any](before) && isOrLacks[[]any](after):
		old, _ := before.([]any)
		current, _ := after.([]any)
		return changedList(at, old, current)
	}
	return append(changedFields(at, before, absent{}), changedFields(at, absent{}, after)...)
}

func isA[T any](value any) bool {
	_, is := value.(T)
	return is
}

func isOrLacks[T any](value any) bool { return isA[T](value) || isA[absent](value) }

// isScalar is also true for what is shown in one piece: an empty object, or a list of plain values such as a command.
func isScalar(value any) bool {
	switch typed := value.(type) {
	case map[string]any:
		return len(typed) == 0
	case []any:
		return !slices.ContainsFunc(typed, func(item any) bool { return isA[map[string]any](item) || isA[[]any](item) })
	}
	return true
}

func parsedValues(value any) any {
	text, isText := value.(string)
	converted, err := yaml.YAMLToJSON([]byte(text))
	if !isText || err != nil {
		return value
	}
	return decoded(converted)
}

func valueOf(object map[string]any, name string) any {
	if value, found := object[name]; found {
		return value
	}
	return absent{}
}

// shownOfSecret are its fields that cannot hold its data. An annotation can, as kubectl's does.
var shownOfSecret = []string{"apiVersion", "kind", "type", "immutable"}

func changedObject(at field, before, after map[string]any) (changes []FieldChange) {
	isSecret := before["kind"] == "Secret" || after["kind"] == "Secret"
	names := graph.SetOf(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))...)
	for _, name := range names.Sorted() {
		child := at.child(name)
		child.hidden = child.hidden || isSecret && !slices.Contains(shownOfSecret, name)
		changes = append(changes, changedFields(child, valueOf(before, name), valueOf(after, name))...)
	}
	return changes
}

// changedList matches items by their names where all have one, so that a new first item does not change all the others.
func changedList(at field, before, after []any) (changes []FieldChange) {
	old, oldNames := byName(before)
	current, currentNames := byName(after)
	if len(old) < len(before) || len(current) < len(after) {
		old, oldNames = byPlace(before)
		current, currentNames = byPlace(after)
	}
	gone := onlyIn(oldNames, currentNames)
	for _, name := range slices.Concat(gone, currentNames) {
		changes = append(changes, changedFields(at.item(name), valueOf(old, name), valueOf(current, name))...)
	}
	keptBefore, keptAfter := onlyIn(oldNames, gone), onlyIn(currentNames, onlyIn(currentNames, oldNames))
	if !slices.Equal(keptBefore, keptAfter) {
		at.path += " (order)"
		changes = append(changes, changedValue(at, strings.Join(keptBefore, ", "), strings.Join(keptAfter, ", ")))
	}
	return changes
}

// byName returns the items without their names, and leaves out those that have none.
func byName(list []any) (items map[string]any, names []string) {
	items = map[string]any{}
	for _, item := range list {
		object, _ := item.(map[string]any)
		if name, hasName := object["name"].(string); hasName {
			rest := maps.Clone(object)
			delete(rest, "name")
			items[name], names = rest, append(names, name)
		}
	}
	return items, names
}

func byPlace(list []any) (items map[string]any, names []string) {
	items = map[string]any{}
	for i, item := range list {
		name := fmt.Sprint(i)
		// The name may be all that tells a credential.
		if object, isObject := item.(map[string]any); isObject && isA[string](object["name"]) {
			name = fmt.Sprint(i, " ", object["name"])
		}
		items[name], names = item, append(names, name)
	}
	return items, names
}

func onlyIn(items, others []string) []string {
	known := graph.SetOf(others...)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return known[item] })
}

package argoapi

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// In helm.valuesObject, null deletes a default of the chart's. A JSON merge patch drops it.

// helmValues returns the source's helm.valuesObject if that may hold a null.
func (s Source) helmValues() json.RawMessage {
	var source struct {
		Helm struct {
			ValuesObject json.RawMessage `json:"valuesObject"`
		} `json:"helm"`
	}
	if strings.Contains(s.whole.raw, "null") {
		_ = json.Unmarshal([]byte(s.whole.raw), &source) // with another shape there are no values
	}
	return source.Helm.ValuesObject
}

// helmNulls returns the path of each null in the sources' Helm values, in a fixed order.
func helmNulls(sources []Source) (paths []string) {
	for i, source := range sources {
		if values := source.helmValues(); values != nil && string(values) != "null" {
			paths = append(paths, nullsIn(strconv.Itoa(i), values)...)
		}
	}
	return paths
}

// WithoutNulls returns the part of a SpecHash that does not depend on nulls.
func WithoutNulls(hash string) string {
	rest, _, _ := strings.Cut(hash, "+")
	return rest
}

func nullsIn(path string, value json.RawMessage) (paths []string) {
	if string(value) == "null" {
		return []string{path}
	}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(value, &fields) != nil {
		_ = json.Unmarshal(value, &items) // a plain value has neither
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		paths = append(paths, nullsIn(path+"."+strconv.Quote(name), fields[name])...)
	}
	for i, item := range items {
		paths = append(paths, nullsIn(path+"."+strconv.Itoa(i), item)...)
	}
	return paths
}

// Pinned returns the source for an operation: as it is, unless its Helm values hold a null. Argo CD copies
// an operation into status with a merge patch, and renders from there after each hook, wave and retry.
// So those values go as text, in helm.values, which a valuesObject would override anyway.
func (s Source) Pinned() Source {
	if helmNulls([]Source{s}) == nil {
		return s
	}
	// All of this was decoded before, so none of it can fail.
	var source, helm map[string]json.RawMessage
	_ = json.Unmarshal([]byte(s.whole.raw), &source)
	_ = json.Unmarshal(source["helm"], &helm)
	helm["values"], _ = json.Marshal(string(helm["valuesObject"]))
	delete(helm, "valuesObject")
	source["helm"], _ = json.Marshal(helm)
	rewritten, _ := json.Marshal(source)
	_ = s.UnmarshalJSON(rewritten)
	return s
}

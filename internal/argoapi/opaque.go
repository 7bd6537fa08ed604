package argoapi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unique"
)

// Hash is a short digest of the parts.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Opaque is JSON that syncdag compares and passes on but does not read.
type Opaque struct {
	raw    string
	digest string
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Opaque) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	// An Application repeats its sources up to five times.
	*o = Opaque{raw: unique.Make(string(data)).Value()}
	if value = withoutDefaults(value, false); value != nil {
		canonical, err := json.Marshal(value)
		o.digest = Hash(string(canonical))
		return err
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (o Opaque) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(o.raw, "null")), nil }

// rounded has every number as a float64, as Argo CD has them once it has copied a spec into status.
func (o Opaque) rounded() (rounded Opaque) {
	var value any
	_ = json.Unmarshal([]byte(o.raw), &value) // it has been decoded before
	data, _ := json.Marshal(value)
	_ = rounded.UnmarshalJSON(data)
	return rounded
}

// withoutDefaults drops what Argo CD drops or adds when it copies a spec into
// status. In Helm values false, 0 and "" mean something and stay. Null means something
// too, but the merge patch that writes status drops it; see helmNulls.
func withoutDefaults(value any, helmValues bool) any {
	empty := false
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			if typed[key] = withoutDefaults(item, helmValues || key == "valuesObject"); typed[key] == nil {
				delete(typed, key)
			}
		}
		if len(typed) == 0 {
			return nil
		}
	case []any:
		for i, item := range typed {
			typed[i] = withoutDefaults(item, helmValues)
		}
		empty = len(typed) == 0
	default:
		empty = value == "" || value == false || value == json.Number("0")
	}
	if empty && !helmValues {
		return nil
	}
	return value
}

// fieldsOtherThan returns a digest of an object's fields that are set and not named, or "" if there are none.
func (o Opaque) fieldsOtherThan(known ...string) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(o.raw), &fields) // with no object there are none
	for _, name := range known {
		delete(fields, name)
	}
	rest, _ := json.Marshal(fields) // plain data
	var others Opaque
	_ = others.UnmarshalJSON(rest)
	return others.digest
}

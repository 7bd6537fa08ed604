package review

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// manifestsOf reads YAML objects, one on each line.
func manifestsOf(t *testing.T, lines string) (manifests []json.RawMessage) {
	for line := range strings.Lines(lines) {
		converted, err := yaml.YAMLToJSON([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		manifests = append(manifests, converted)
	}
	return manifests
}

func TestManifestsAreComparedFieldByField(t *testing.T) {
	pod := func(name, spec string) string {
		return "{kind: Pod, metadata: {name: " + name + "}, spec: {" + spec + "}}\n"
	}
	settings := func(data string) string {
		return "{kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {" + data + "}}\n"
	}
	secret := func(fields string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: keys}, " + fields + "}\n"
	}
	long := strings.Repeat("x", 400)
	for name, c := range map[string]struct{ deployed, target, want string }{
		"images come first, once": {
			settings("k: one") + pod("a", "containers: [{name: web, image: 'web:1'}]") + pod("b", "containers: [{name: web, image: 'web:1'}]"),
			settings("k: two") + pod("a", "containers: [{name: web, image: 'web:2'}]") + pod("b", "containers: [{name: web, image: 'web:2'}]"),
			"image web:1 → web:2, in Pod a, Pod b|ConfigMap shop/a is changed|  data.k: one → two"},
		"a new first container moves no other": {pod("a", "containers: [{name: web, image: w}]"), pod("a", "containers: [{name: proxy, image: p}, {name: web, image: w}]"),
			"image (none) → p, in Pod a"},
		"an order": {pod("a", "initContainers: [{name: a}, {name: b}]"), pod("a", "initContainers: [{name: b}, {name: a}]"),
			"Pod a is changed|  spec.initContainers (order): a, b → b, a"},
		"an item that has only a name": {pod("a", "imagePullSecrets: [{name: a}]"), pod("a", "imagePullSecrets: [{name: b}]"),
			"Pod a is changed|  spec.imagePullSecrets[a]: {} → (none)|  spec.imagePullSecrets[b]: (none) → {}"},
		"types and commands": {pod("a", "a: 1, args: [x], b: '', c: {d: e}"), pod("a", "a: '1', args: [x, z], c: f"),
			`Pod a is changed|  spec.a: 1 → "1"|  spec.args: ["x"] → ["x","z"]|  spec.b: "" → (none)|  spec.c.d: e → (none)|  spec.c: (none) → f`},
		"added and removed": {pod("a", "x: z") + "null\n", settings("a: b"), "ConfigMap shop/a is added|  data.a: (none) → b|Pod a is removed"},
		"lines of a file": {settings(`f: "a\nb\nc\nd"`), settings(`f: "A\nb\nc\nD"`),
			"ConfigMap shop/a is changed|  data.f:|    - a|    - d|    + A|    + D"},
		"the end of a long value": {settings("a: " + long + "1"), settings("a: " + long + "2"),
			"ConfigMap shop/a is changed|  data.a: …" + long[:40] + "1 → …" + long[:40] + "2"},
		"what a cluster adds": {"{kind: Pod, metadata: {name: a, uid: u, annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}, status: {a: b}}",
			"{kind: Pod, metadata: {name: a}}", "its manifests are the same as the deployed ones"},
		"a Secret's data": {secret("data: {a: hunter2}"), secret("data: {a: hunter3}, stringData: {image: hunter4}"),
			"Secret keys is changed|  data.a: changed (hidden)|  stringData.image: changed (hidden)"},
		"a new Secret": {"", secret("data: {a: hunter2}, type: Opaque"), "Secret keys is added|  data.a: changed (hidden)|  type: (none) → Opaque"},
		"a Secret inside another resource": {pod("a", "all: [{kind: Secret, data: {a: hunter2}}]"), pod("a", "all: [{kind: Secret, data: {a: hunter3}}]"),
			"Pod a is changed|  spec.all[0].data.a: changed (hidden)"},
		"credentials elsewhere": {pod("a", "env: [{name: DB_PASSWORD, value: hunter2}], url: 'pg://me:hunter2@db'"),
			pod("a", "env: [{name: DB_PASSWORD, value: hunter3}], url: 'pg://me:hunter3@db'"),
			"Pod a is changed|  spec.env[DB_PASSWORD].value: changed (hidden)|  spec.url: changed (hidden)"},
		"a credential in a URL of a long text": {settings(`f: "a\npg://me:hunter2@db"`), settings(`f: "b\npg://me:hunter3@db"`),
			"ConfigMap shop/a is changed|  data.f:|    - a|    - pg://db|    + b|    + pg://db"},
		"a field with a credential's name": {settings("PASSWORD_PROD: hunter2, apiKey: hunter2, pin_password: '1'"), settings(""),
			"ConfigMap shop/a is changed|  data.PASSWORD_PROD: changed (hidden)|  data.apiKey: changed (hidden)|  data.pin_password: changed (hidden)"},
		"fields that only sound like one": {pod("a", "automountToken: true, key: a, secret: {secretName: a}"), pod("a", "automountToken: false, key: b, secret: {secretName: b}"),
			"Pod a is changed|  spec.automountToken: true → false|  spec.key: a → b|  spec.secret.secretName: a → b"},
		"settings in a file": {settings(`f: "a: 1\n"`), settings(`f: "a: 1\ndb.password=hunter 2\n  token: hunter2\nrun --token hunter2\nsize: 2\n"`),
			"ConfigMap shop/a is changed|  data.f:|    + db.password=******|    +   token: ******|    + run --token ******|    + size: 2"},
		"settings in one line": {settings("f: a"), settings(`f: 'is {"password":"hunter2","size":2}'`),
			`ConfigMap shop/a is changed|  data.f: a → is {"password":******,"size":2}`},
		"a credential of several lines": {settings(`f: "password: |\n  hunter2"`), settings(`f: "password: |\n  hunter3"`),
			"ConfigMap shop/a is changed|  data.f: changed (hidden)"},
		"flags": {pod("a", "args: [x]"), pod("a", "args: [--password=hunter2, --token, hunter2, --size, '2']"),
			`Pod a is changed|  spec.args: ["x"] → ["--password=******","--token","******","--size","2"]`},
	} {
		t.Run(name, func(t *testing.T) {
			compared := Compare(manifestsOf(t, c.deployed), manifestsOf(t, c.target))
			var lines []string
			for _, line := range compared.Outline() {
				lines = append(lines, line.String())
			}
			if got := strings.Join(lines, "|"); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if encoded, _ := json.Marshal(compared); strings.Contains(string(encoded), "hunter") {
				t.Errorf("a credential is in %s", encoded)
			}
		})
	}
}

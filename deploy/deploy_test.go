package deploy

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachAppNamespaceGetsItsRolesAndStaysText(t *testing.T) {
	objects, err := Objects(Options{Namespace: "123", AppNamespaces: []string{"no", "team"}})
	if err != nil {
		t.Fatal(err)
	}
	roles := map[string]int{}
	for _, object := range objects {
		if object.GetKind() == "Role" {
			roles[object.GetNamespace()]++
		}
	}
	if len(roles) != 3 || roles["123"] != 3 || roles["no"] != 4 || roles["team"] != 4 || objects[0].GetName() != "123" {
		t.Errorf("roles by namespace: %v", roles)
	}
}

func TestNoPodHasAFixedUserWhereThePlatformAssignsOne(t *testing.T) {
	for platformUser, want := range map[bool]bool{true: false, false: true} {
		text, err := YAML(Options{PlatformUser: platformUser})
		if err != nil || strings.Contains(text, "runAsUser") != want || !strings.Contains(text, "runAsNonRoot: true") {
			t.Errorf("with PlatformUser %t, a fixed user is %t: %v", platformUser, !want, err)
		}
	}
}

func TestNetworkSettingsHoldNoCredentials(t *testing.T) {
	for network, want := range map[Network]string{
		{Proxy: "http://user:hunter2@proxy:3128"}: "Secret syncdag-proxy",
		{Proxy: "proxy"}:  "is no URL",
		{NoProxy: ".svc"}: "no proxy",
		{CA: "-----BEGIN PRIVATE KEY-----\nhunter2"}: "private key",
		{CA: "hunter2"}: "no certificate",
	} {
		_, err := YAML(Options{Network: network})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%+v: %v", network, err)
		}
	}
}

func TestEachArgoCDHasABindingOfItsOwn(t *testing.T) {
	for namespace, want := range map[string]string{"argocd": "{name: syncdag-hold}", "cd": "{name: syncdag-hold-cd}"} {
		if text, err := YAML(Options{AppNamespaces: []string{namespace, "team"}}); err != nil || !strings.Contains(text, want) {
			t.Errorf("for %s, there is no %s: %v", namespace, want, err)
		}
	}
}

func TestTheControllerListensForArgoCDOnlyWhenAsked(t *testing.T) {
	for asked, address := range map[bool]string{false: "0\n", true: ":8082\n"} {
		text, err := YAML(Options{Extension: asked, AppNamespaces: []string{"cd", "team"}})
		secrets := strings.Count(text, "kind: Secret\n")
		if err != nil || !strings.Contains(text, "--extension-address="+address) || strings.Contains(text, "kind: Service\n") != asked || (secrets == 1) != asked {
			t.Errorf("with Extension %t, there are %d Secrets: %v", asked, secrets, err)
		}
	}
}

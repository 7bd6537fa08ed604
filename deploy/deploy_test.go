package deploy

import "testing"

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
	if len(roles) != 3 || roles["123"] != 3 || roles["no"] != 3 || roles["team"] != 3 || objects[0].GetName() != "123" {
		t.Errorf("roles by namespace: %v", roles)
	}
}

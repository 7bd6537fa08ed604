package generator_test

import (
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

func ExampleGenerate() {
	operator := &argocd.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "operator"}}
	database := &argocd.Application{ObjectMeta: metav1.ObjectMeta{
		Namespace: "argocd", Name: "database", Annotations: map[string]string{v1alpha1.AnnotationDependsOn: "operator"},
	}}
	output, err := generator.Generate(generator.Input{Apps: []generator.App{{Application: operator}, {Application: database}}}, generator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	text, err := output.YAML()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// apiVersion: argoproj.io/v1alpha1
	// kind: Workflow
	// metadata:
	//   generateName: release-
	//   namespace: syncdag
	//   labels:
	//     app.kubernetes.io/managed-by: syncdag
	// spec:
	//   entrypoint: release
	//   serviceAccountName: syncdag-step
	//   templates:
	//     - name: release
	//       dag:
	//         tasks:
	//           - name: plan
	//             templateRef: {name: syncdag, template: plan, clusterScope: true}
	//             arguments:
	//               parameters:
	//                 - name: apps
	//                   value: |-
	//                     argocd/database
	//                     argocd/operator
	//                 - {name: plan, value: 'plan-{{workflow.uid}}'}
	//           - name: operator
	//             depends: plan.Succeeded
	//             templateRef: {name: syncdag, template: sync-and-wait, clusterScope: true}
	//             arguments:
	//               parameters:
	//                 - {name: app, value: argocd/operator}
	//                 - {name: plan, value: 'plan-{{workflow.uid}}'}
	//           - name: database
	//             depends: operator.Succeeded
	//             templateRef: {name: syncdag, template: sync-and-wait, clusterScope: true}
	//             arguments:
	//               parameters:
	//                 - {name: app, value: argocd/database}
	//                 - {name: plan, value: 'plan-{{workflow.uid}}'}
	//                 - {name: depends-on, value: argocd/operator}
}

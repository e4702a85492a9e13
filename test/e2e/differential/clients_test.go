package differential

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/need"
)

func TestDiscovery(t *testing.T) {
	compare(t, func(s *side) {
		client := discovery.NewDiscoveryClientForConfigOrDie(env.Config)
		_, aggregated, _, err := client.GroupsAndMaybeResources()
		kinds.Check(s, err)
		legacy, err := client.ServerResourcesForGroupVersion(s.group + "/v1alpha1")
		kinds.Check(s, err)
		for _, list := range []*metav1.APIResourceList{aggregated[schema.GroupVersion{Group: s.group, Version: "v1alpha1"}], legacy} {
			// A CRD can have no other subresources than these.
			widgets := slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool {
				return !slices.Contains([]string{"widgets", "widgets/status", "widgets/scale"}, r.Name)
			})
			if len(widgets) != 3 {
				s.Fatalf("want widgets and two subresources, have %v", widgets)
			}
			for i := range widgets {
				widgets[i].StorageVersionHash = fmt.Sprint(widgets[i].StorageVersionHash != "") // a hash of the group's name
			}
			s.note(widgets)
		}
		s.get(200, "/apis/$GROUP")
		s.get(404, "/apis/$GROUP/v9")
	})
}

func TestOpenAPI(t *testing.T) {
	compare(t, func(s *side) {
		labels := strings.Split(s.group, ".")
		slices.Reverse(labels)
		model := strings.Join(labels, ".") + ".v1alpha1.Widget"
		for _, where := range [][]string{{"/openapi/v2", "definitions"}, {"/openapi/v3/apis/$API", "components", "schemas"}} {
			var document answer
			var published map[string]any
			testenv.Eventually(s, func() error {
				document = s.send("GET", where[0], "")
				if published, _, _ = unstructured.NestedMap(document.Object, slices.Concat(where[1:], []string{model})...); published == nil {
					return fmt.Errorf("%s has no %s", where[0], model)
				}
				return nil
			})
			s.note(published)
			operations, _, _ := unstructured.NestedMap(document.Object, "paths", s.fill("/apis/$API/namespaces/{namespace}/widgets/{name}"))
			parameters, _, _ := unstructured.NestedSlice(operations, "patch", "parameters")
			s.note(slices.Sorted(maps.Keys(operations)), parameters)
		}
		// The schema has nullable, int-or-string and boolean additionalProperties, which v2 cannot express.
		_, err := discovery.NewDiscoveryClientForConfigOrDie(env.Config).OpenAPISchema()
		kinds.Check(s, err)
	})
}

func TestRatcheting(t *testing.T) {
	const loose = "{type: object, properties: {name: {type: string}, size: {type: integer}}}"
	def := kinds.New(t, "Gadget", loose)
	kinds.Twin(t, env, def)
	kinds.Define(t, env, def)
	compare(t, func(s *side) {
		s.kind = "Gadget"
		s.create("name: a", "{name: far too long, size: 1}")
		if s.group == kinds.TwinGroup {
			env.Kubectl(s, "patch", "crd", "gadgets."+s.group, "--type=json", "-p",
				`[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/name/maxLength","value":3}]`)
		} else {
			kinds.Edit(s, env, def, func() {
				def.Spec.Application.Versions[0].Schema = kinds.JSON(s, strings.Replace(loose, "string", "string, maxLength: 3", 1))
			})
			kinds.Await(s, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
		}
		s.await(422, "POST", "?dryRun=All", s.manifest("name: b", "{name: far too long}"))
		s.merge(200, "/a", "{spec: {size: 2}}")
		s.merge(422, "/a", "{spec: {name: still too long}}")
		s.merge(200, "/a", "{spec: {name: ok}}")
	})
}

func TestKubectl(t *testing.T) {
	scratch := regexp.MustCompile(`(?m)^(diff|---|\+\+\+|@@|[ +-]  (resourceVersion|uid):) .*\n`)
	compare(t, func(s *side) {
		kubectl := func(code int, stdin, args string) {
			result := env.KubectlCmd(strings.Fields(s.fill("-n $NS " + args))...).Env("KUBECTL_EXTERNAL_DIFF=diff -U0").Stdin(stdin).Run(s)
			if result.Code != code {
				s.Fatalf("kubectl %s: %+v", args, result)
			}
			s.note(args, strings.Fields(scratch.ReplaceAllString(result.Stdout, "")), result.Stderr)
		}
		kubectl(0, s.manifest("name: a", "{tier: gold}"), "apply -f -")
		kubectl(0, s.manifest("name: a", "{tier: gold}"), "apply -f -")
		kubectl(1, s.manifest("name: a", "{tier: silver}"), "diff -f -")
		kubectl(1, s.manifest("name: b", "{typo: 1}"), "apply -f -")
		kubectl(0, s.manifest("name: a", "{replicas: 2}"), "apply --server-side --force-conflicts -f -")
		kubectl(0, "", "scale widgets.$GROUP/a --replicas=3")
		kubectl(0, "", "label widgets.$GROUP/a team=db")
		kubectl(0, "", "wait widgets.$GROUP/a --for=jsonpath={.spec.replicas}=3")
		kubectl(0, "", "get widgets.$GROUP -l team=db -o custom-columns=NAME:.metadata.name,SPEC:.spec")
		kubectl(0, "", "explain widgets.spec --api-version=$API --recursive")
		kubectl(0, "", "delete widgets.$GROUP/a")
		kubectl(1, "", "get widgets.$GROUP/a")
	})
}

func TestHelm(t *testing.T) {
	helm := need.Program(t, "helm")
	compare(t, func(s *side) {
		chart := s.TempDir()
		kinds.Check(s, os.Mkdir(filepath.Join(chart, "templates"), 0o755))
		kinds.Check(s, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: widget, version: 1.0.0}"), 0o644))
		template := "apiVersion: $API\nkind: Widget\nmetadata: {name: a}\nspec:\n  replicas: {{ .Values.replicas }}\n"
		kinds.Check(s, os.WriteFile(filepath.Join(chart, "templates", "widget.yaml"), []byte(s.fill(template)), 0o644))
		for _, args := range [][]string{{"install", "r", chart, "--set=replicas=2"}, {"upgrade", "r", chart, "--set=replicas=3"}, {"rollback", "r", "1"}} {
			env.Command(helm, append(args, "-n", s.namespace)...).OK(s)
			s.get(200, "/a")
		}
		env.Command(helm, "uninstall", "r", "-n", s.namespace).OK(s)
		s.get(404, "/a")
	})
}

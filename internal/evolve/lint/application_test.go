package lint_test

import (
	"context"
	"strings"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/evolve/lint"
)

const sourceAndDefinition = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: wiki}
---
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: wiki}
spec:
  application:
    kind: Wiki
    plural: wikis
    nameRule: {rule: size(self) <= 20}
    openAPISchema: '{"properties": {"size": {"type": "string", "default": "1Gi", "maxLength": 9, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}}}'
  release: {prefix: wiki-, chart: {name: wiki, sourceRef: {kind: HelmRepository, name: wiki}}}
  workloads: [{type: primary, selector: {a: b}}]
  reserves: [{storage: self.size, type: primary}]
`

func TestFaultsThatAClusterAccepts(t *testing.T) {
	strict := func(edits ...string) lint.Options {
		return lint.Options{Files: []string{write(t, strings.NewReplacer(edits...).Replace(sourceAndDefinition))}, Strict: true}
	}
	check(t, strict(), true, "0 errors, 0 warnings")
	check(t, strict("<= 20", "<= 0"), false, "nameRule allows no name")
	check(t, strict("type: primary}", "type: main}"), false, `no monitor of type "main"`)
	check(t, strict(`"default": "1Gi", `, ""), false, "an empty spec gets no price", "spec.size in v1alpha1 has a rule on oldSelf", "0 errors")
	check(t, strict(`"default": "1Gi", `, "", `{"properties"`, `{"required": ["size"], "properties"`), true)
	check(t, strict("prefix:", "waitStrategy: poller, prefix:", "{name: wiki}\nspec", "{name: wiki, annotations: {"+cozyv1.DisableWaitAnnotation+": 'true'}}\nspec"), false, "says that it does not")
}

func TestChartCheck(t *testing.T) {
	options := files(write(t, sourceAndDefinition))
	options.CheckChart = func(_ context.Context, def *cozyv1.ApplicationDefinition) (errs, warnings []string, err error) {
		return []string{def.Name + " is wrong"}, []string{"odd"}, nil
	}
	check(t, options, false, "(document 2): wiki is wrong", "1 error, 1 warning")
	options.Files = append(options.Files, example(t, queue1))
	check(t, options, false, "the files hold 2 definitions")
}

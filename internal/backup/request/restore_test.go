package request

import (
	"encoding/json"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

var spec = &apiextensionsv1.JSON{Raw: []byte(`{"version": "15", "replicas": 2, "resources": {"cpu": "500m"}}`)}

func TestChanges(t *testing.T) {
	for assignments, want := range map[string]string{
		"version=17;replicas=1":         `{"replicas":1,"version":"17"}`,
		"resources.cpu=2;keep=true":     `{"keep":true,"resources":{"cpu":"2"}}`,
		`users=[{name: a}];new="17";e=`: `{"e":"","new":"17","users":[{"name":"a"}]}`,
		`version=null;a\.b=c=d`:         `{"a.b":"c=d","version":null}`,
		"version":                       "--set version: must be PATH=VALUE",
		"a..b=1":                        "is not a path",
		"users=[":                       "--set users=[: yaml",
	} {
		patch, err := parseChanges(strings.Split(assignments, ";"), spec)
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", assignments, err, want)
		}
		if err == nil && string(patch.Raw) != want {
			t.Errorf("%s gives %s, want %s", assignments, patch.Raw, want)
		}
	}
}

func FuzzChanges(f *testing.F) {
	for _, seed := range []string{"version=17", "a.b=[1, {c: .inf}]", "a={1: 2}", "="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, assignment string) {
		if patch, err := parseChanges([]string{assignment}, spec); err == nil && !json.Valid(patch.Raw) {
			t.Errorf("%q gives %q", assignment, patch.Raw)
		}
	})
}

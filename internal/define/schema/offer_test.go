package schema

import (
	"strings"
	"testing"
)

const offerValues = `
replicas: 1
image: {repository: app, tag: v1}
auth: {enabled: true, user: app}
resources: {}
annotations: {example.com/team: a}
extraObjects: []
server: {port: 80, extraManifests: []}
manifests: []
_anchors: {a: 1}
`

func TestOffer(t *testing.T) {
	for _, c := range []struct {
		specCase
		opts Options
	}{
		{specCase{name: "by default",
			accept: []string{`{replicas: 2, server: {port: 1, more: 1}}`},
			refuse: []string{`{extraObjects: []}`, `{server: {extraManifests: []}}`, `{manifests: []}`, `{replica: 2}`, `{_anchors: {}}`},
			notes:  []string{"left out: extraObjects", "left out: server.extraManifests", "left out: manifests", "left out: _anchors"},
		}, Options{ObjectValues: paths(t, "manifests")}},
		{specCase{name: "all",
			accept: []string{`{extraObjects: [{kind: Pod}], server: {extraManifests: [x]}, unlisted: 1}`},
			notes:  []string{"warning: extraObjects"},
		}, Options{All: true}},
		{specCase{name: "exposed",
			accept: []string{`{}`, `{replicas: null, auth: {user: me}, resources: {limits: {cpu: 1}}, annotations: {example.com/team: b}}`},
			refuse: []string{`{image: {tag: v2}}`, `{auth: {enabled: false}}`, `{auth: null}`, `{resources: {requests: {}}}`, `{resources: {limits: {memory: 1}}}`},
		}, Options{Expose: paths(t, "replicas", "auth.user", "resources.limits.cpu", `annotations.example\.com/team`)}},
		{specCase{name: "a parent and its child exposed", accept: []string{`{auth: {enabled: false}}`}},
			Options{Expose: paths(t, "auth.user", "auth")}},
		{specCase{name: "objects stay out below an exposed value",
			accept: []string{`{server: {port: 1}, extraObjects: [x]}`}, refuse: []string{`{server: {extraManifests: []}}`},
			notes: []string{"left out: server.extraManifests", "warning: extraObjects"},
		}, Options{Expose: paths(t, "server", "extraObjects")}},
		{specCase{name: "fixed",
			accept: []string{`{image: {tag: v2}}`}, refuse: []string{`{replicas: 2}`},
			notes: []string{"warning: replica: it is fixed, but the chart has no such value; it has replicas"},
		}, Options{Fixed: parseValues(t, `{replicas: 3, replica: 3, image: {repository: mine}}`)}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, chartOf(t, offerValues, ""), c.opts) })
	}
}

func TestOfferOfOddCharts(t *testing.T) {
	const needsToken = `{required: [db], properties: {db: {type: object, required: [token], properties: {token: {type: string}, size: {type: integer}}}}}`
	for _, c := range []struct {
		specCase
		opts Options
	}{
		{specCase{name: "everything fixed", values: `{a: 1}`, accept: []string{`{}`}, refuse: []string{`{b: 1}`}},
			Options{Fixed: parseValues(t, `{a: 2}`)}},
		{specCase{name: "nothing but objects", values: `{extraDeploy: []}`, refuse: []string{`{extraDeploy: [x]}`}, notes: []string{"left out"}}, Options{}},
		{specCase{name: "no values", accept: []string{`{a: {b: 1}}`}, notes: []string{"tenants can set any"}}, Options{}},
		{specCase{name: "a required value is fixed", schema: needsToken, accept: []string{`{}`, `{db: {size: 1}}`}},
			Options{Fixed: parseValues(t, `{db: {token: x}}`)}},
		{specCase{name: "a required value is not offered", schema: needsToken, accept: []string{`{db: {size: 1}}`},
			notes: []string{"warning: db.token: the chart requires"}}, Options{Expose: paths(t, "db.size")}},
		{specCase{name: "keys that only a condition names", values: `{a: 1}`, schema: `{if: {required: [a]}, then: {properties: {b: {type: string}}}}`,
			accept: []string{`{b: x}`}, notes: []string{"only Helm checks if"}}, Options{}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, chartOf(t, c.values, c.schema), c.opts) })
	}
}

func TestOfferErrors(t *testing.T) {
	chart := chartOf(t, offerValues, `{properties: {mode: {enum: [a, b]}, size: {type: integer}, tls: {type: object, additionalProperties: false}}}`)
	for want, opts := range map[string]Options{
		"cannot expose replica: the chart has no such value; it has replicas": {Expose: paths(t, "replica")},
		"it has image.tag":                  {Expose: paths(t, "image.tga")},
		"size has no keys":                  {Expose: paths(t, "size.x")},
		"a list counts as one value":        {Expose: paths(t, "manifests[0]")},
		"belong to the platform":            {Expose: paths(t, "_anchors")},
		"cannot expose auth.user: auth.use": {Expose: paths(t, "auth.user"), Fixed: parseValues(t, `{auth: {user: x}}`)},
		`allows only ["a","b"]`:             {Fixed: parseValues(t, `{mode: c}`)},
		"cannot fix size":                   {Fixed: parseValues(t, `{size: big}`)},
		"cannot fix tls.key":                {Fixed: parseValues(t, `{tls: {key: x}}`)},
	} {
		if _, err := Build(chart, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExposeWhatOnlyTemplatesShow(t *testing.T) {
	chart := chartOf(t, `{resources: {requests: {cpu: 1}}, image: {tag: v1}}`, "")
	chart.Reads = paths(t, "resources", "image.digest")
	specCase{accept: []string{`{resources: {limits: {cpu: 2}}, image: {digest: x}}`}}.
		check(t, chart, Options{Expose: paths(t, "resources.limits", "image.digest")})
}

package tenants

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestCommandsTakeWhatPeopleType(t *testing.T) {
	t.Parallel()
	top := newTenant(t, cozyv1.RootTenant, "typist", "")
	only, twin := newTenant(t, top, "lonely", ""), newTenant(t, top, "twin", "")
	newTenant(t, only, "twin", "")
	apps.Order(t, env, "Info", top, "here", "").WaitReady(t)
	apps.Order(t, env, "Info", only, "below", "").WaitReady(t).Wait(t, func(app *appsv1.Application) error {
		return testenv.Lacking(fmt.Sprint(app.Status.Resources), "info-below-credentials")
	})
	own := issue(t, "--tenant=Typist", "--role=USE", "--name=ci")
	prints := func(line, want string) error {
		result := env.ChandlerCmd(strings.Fields(line)...).Run(t)
		if err := testenv.Lacking(result.Stdout+result.Stderr, want); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		return nil
	}

	for line, want := range map[string]string{
		"status INFO/here -n typist -o JSON": `"namespace": "tenant-typist"`,
		"status infos.apps -n TENANT-TYPIST": "here",
		"status -n typist/lonely":            "below",
		"status -n lonely":                   "lonely is taken for " + only,
		"status -n twin":                     "--namespace: 2 tenants are called twin",
		"status -n twin " + own:              "twin is taken for " + twin,
		"credentials Infos.v1alpha1.apps.cozystack.io/below -o Env -n lonely " + own: "INFO_NAMESPACE",
		"backup list -n typist -o Json":                                              `"items"`,
		"migrate Infos --dry-run":                                                    "0 to convert",
		"migrate backupplan --dry-run":                                               "backupplans.chandler.io",
		"migrate infso":                                                              "no application kind or CRD named infso",
		"usage --tenant typist --group-by KIND --step Day -o CSV":                    "tenant",
		"usage --tenant typist --group-by colour":                                    `"--group-by" flag: must be workload, application,`,
		"usage --tenant typist --from 1971-01-01":                                    "--from or --month",
		"status -o xml":                                                              `"-o, --output" flag: must be table or json`,
		"--help":                                                                     "For authors of kinds:\n  define",
	} {
		if err := prints(line, want); err != nil {
			t.Error(err)
		}
	}

	// A completion offers nothing once the cluster has taken three seconds.
	for line, want := range map[string]string{
		"__complete logs inf":                            "info/\n",
		"__complete pause -n typist Infos/":              "Infos/here\n",
		"__complete status " + own + " info/h":           "info/here\n",
		"__complete rollout status postg":                "postgres\n",
		"__complete status -n typist-l":                  "typist-lonely\n",
		"__complete usage --group-by a":                  "application\n",
		"__complete kubeconfig revoke --tenant typist c": "ci\n",
	} {
		testenv.Eventually(t, func() error { return prints(line, want) })
	}
}

func TestLintGoesByTheClustersDefinitions(t *testing.T) {
	t.Parallel()
	const release = "release: {prefix: other-, chart: {name: c, sourceRef: {kind: HelmRepository, name: r}}}"
	definition := func(name, names string) string {
		return "{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: " + name + "}, spec: {application: {" + names + "}, " + release + "}}"
	}
	order := func(kind, spec string) string {
		return "{apiVersion: apps.cozystack.io/v1alpha1, kind: " + kind + ", metadata: {name: a}, spec: " + spec + "}"
	}
	for file, want := range map[string]string{
		order("Postgres", "{replicas: 1}"):                "checked 0 kinds and 1 object: 0 errors, 0 warnings",
		order("Postgres", "{replicas: many}"):             "spec.replicas",
		order("POSTGRES", "{}"):                           "must spell POSTGRES as Postgres",
		definition("mine", "kind: Redis, plural: caches"): `is taken by definition "redis" in the cluster`,
		definition("info", "kind: Info, plural: infos"):   `spec.release.prefix: cannot change from "info-"`,
	} {
		result := env.ChandlerCmd("lint", "-", "--live").Stdin(file).Run(t)
		if err := testenv.Lacking(result.Stdout+result.Stderr, want); err != nil || (result.Code == 0) != strings.HasPrefix(want, "checked") {
			t.Errorf("%s: exit code %d: %v", file, result.Code, err)
		}
	}
}

// Package catalog tests the built-in kinds: their objects in the sandbox, and their pods' scripts and
// configuration on real servers.
package catalog

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/testenv"
	"github.com/chandler-io/chandler/internal/testenv/apps"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}}))
}

// credentials returns the values of an application's exposed Secret.
func credentials(t *testing.T, app apps.App) map[string]string {
	t.Helper()
	var secret corev1.Secret
	if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Release() + "-credentials"}, &secret); err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for key, value := range secret.Data {
		values[key] = string(value)
	}
	return values
}

// is turns a query into a check of its answer.
func is(want string, query func() (string, error)) func() error {
	return func() error {
		if got, err := query(); err != nil || got != want {
			return fmt.Errorf("got %q (%w), want %q", got, err, want)
		}
		return nil
	}
}

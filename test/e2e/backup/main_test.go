// Package backup tests applications' backups on the real node. Faults and a second cluster are in test/long/backup.
package backup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var must = kinds.Check

// TestBackups shares one sandbox, and one kind, among cases that each have a tenant of their own.
func TestBackups(t *testing.T) {
	env := testenv.Start(t, testenv.Options{Images: testenv.StandIns(t, "debian", "postgres", "postgres-15", "redis", "haproxy", "victoria-metrics"), Without: []string{layout.Console}})
	notebook.Define(t, env)
	run := func(t *testing.T, name string, test func(*testing.T, tenant.Admin)) {
		admin := tenant.New(t, env, name)
		env.DescribeOnFailure(t, admin.Namespace)
		test(t, admin)
	}
	t.Run("volume", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, tenant.Admin){
			"postgres": postgresMovesToANewMajorVersion, "redis": redisComesBack,
			"outlives": aBackupOutlivesItsApplication, "overwrite": overwriteBacksUpFirst, "damage": damageIsFoundFirst,
			"failures": failedDumpsLeaveNothing, "strangers": strangersGetNothing, "rights": restoresNeedTheRightToWrite,
			"plans": plansKeepTheLastGoodBackup, "paused": aPausedApplicationOwesNoBackup,
			"billing": storedBytesAreBilled, "bare": aContainerWithoutAShellDumps, "console": theConsoleServesARealDatabase,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(t, name, test)
			})
		}
	})
	// These change a definition or the location, and so run alone.
	t.Run("rival", func(t *testing.T) { run(t, "rival", aRefusedDefinitionBlocksNoRestore) })
	t.Run("uploads", func(t *testing.T) { run(t, "uploads", abandonedUploadsGo) })
	t.Run("limits", func(t *testing.T) { run(t, "limits", limitsEndADump) })
	t.Run("s3", func(t *testing.T) { run(t, "s3", s3HoldsWhatAgeAndZstdOpen) })
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	must(t, testenv.Lacking(text, wants...))
}

func storedFile(env *testenv.Env, name string) string {
	return filepath.Join(layout.Dir(env.Dir).Backups(), name)
}

// awaitFiles waits until the store holds the files of just these backups for all namespaces of the admin's name.
func awaitFiles(t *testing.T, admin tenant.Admin, backups ...*chandlerv1.ApplicationBackup) {
	t.Helper()
	var want []string
	for _, backup := range backups {
		want = append(want, backup.Status.Path+".json.age", backup.Status.Path+".zst.age")
	}
	slices.Sort(want)
	testenv.Eventually(t, func() error {
		got, err := fs.Glob(os.DirFS(storedFile(admin.Env, "")), admin.Namespace+"/*/*")
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("the store holds\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		return err
	})
}

// says returns all that a command prints, whatever its exit code.
func says(t *testing.T, cmd testenv.Cmd) tenant.Query {
	return func() (string, error) {
		result := cmd.Run(t)
		return strings.TrimSpace(result.Stdout + result.Stderr), nil
	}
}

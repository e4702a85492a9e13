package backup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
)

// abandonedUploadsGo puts into the store what a crash leaves there if its ApplicationBackup is lost too.
func abandonedUploadsGo(t *testing.T, admin tenant.Admin) {
	own := strings.TrimSpace(admin.Kubectl("get", "namespace", admin.Namespace, "-o", "jsonpath={.metadata.name}/{.metadata.uid}").OK(t))
	const foreign, day = "elsewhere/0123", 24 * time.Hour
	files := []struct {
		name  string
		age   time.Duration
		stays bool
	}{
		{name: own + "/fresh.zst.age.unfinished"},
		{name: foreign + "/old.zst.age.unfinished", age: 2 * day},
		// Another cluster may be writing it.
		{name: foreign + "/young.zst.age.unfinished", age: day, stays: true},
		// It may be whole, and only have lost its description.
		{name: own + "/dump.zst.age", age: 100 * day, stays: true},
		{name: foreign + "/not-a-backup.unfinished", age: 100 * day, stays: true},
	}
	for _, file := range files {
		path := storedFile(admin.Env, file.name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o770))
		must(t, os.WriteFile(path, []byte("data"), 0o660))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-file.age)))
	}
	notebook.Rescan(t, admin.Env, chandlerv1.ReasonAvailable)
	for _, file := range files {
		if err := os.Remove(storedFile(admin.Env, file.name)); (err == nil) != file.stays {
			t.Errorf("%s should stay: %t; removing it gives %v", file.name, file.stays, err)
		}
	}
	notebook.Rescan(t, admin.Env, chandlerv1.ReasonAvailable) // which forgets the unreadable dump
}

package testenv

import (
	"os"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// EtcdCopy is etcd's data as it was at one moment.
type EtcdCopy struct{ dir string }

// CopyEtcd returns a copy of etcd's data. etcd is stopped meanwhile, and everything else runs on.
func (e *Env) CopyEtcd(t testing.TB) EtcdCopy {
	t.Helper()
	backup := EtcdCopy{dir: t.TempDir()}
	e.Crash(t, layout.Etcd)
	must(t, os.CopyFS(backup.dir, os.DirFS(e.etcdData())))
	e.Start(t, layout.Etcd)
	e.WaitReady(t, layout.APIServer)
	return backup
}

// RestoreEtcd puts a copy back, with its old revisions. As Kubernetes requires, kube-apiserver is down meanwhile.
// Nothing else is restarted.
func (e *Env) RestoreEtcd(t testing.TB, backup EtcdCopy) {
	t.Helper()
	e.Crash(t, layout.APIServer)
	e.Crash(t, layout.Etcd)
	must(t, os.RemoveAll(e.etcdData()))
	must(t, os.CopyFS(e.etcdData(), os.DirFS(backup.dir)))
	e.Start(t, layout.Etcd)
	e.Start(t, layout.APIServer)
}

func (e *Env) etcdData() string { return e.dir.Path("data", "etcd") }

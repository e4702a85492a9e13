// Package backup measures a backup against the same dump through kubectl exec, on the real node.
package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/s3server"
)

const (
	// A row is about 100 bytes in a dump, and compresses to about a third.
	rowsPerMB = 10_000
	fill      = `INSERT INTO orders SELECT n, timestamp '2026-01-01' + n * interval '1 second', md5(n::text),
		'customer ' || hashint4(n) %% 100000, 'awaiting shipment', n %% 9973 FROM generate_series(%d, %d) n`
)

var must = metered.Must

// BenchmarkBackup reports, for Postgres dumps of 100 MB and 1 GB and for both stores, the median times of "kubectl exec"
// into a file and of "chandler backup", and the peak memory of a backup controller that was started for those backups.
func BenchmarkBackup(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Images: testenv.StandIns(b, "postgres"), Without: []string{layout.Console}})
	admin := tenant.New(b, env, "acme")
	admin.Order(b, "Postgres", "db", "{replicas: 1, resources: {cpu: 500m, memory: 1Gi}}")
	primary := testenv.Pod{Env: env, Namespace: admin.Namespace, Name: "postgres-db-primary-0"}
	login := tenant.AppLogin(admin.Credentials(b, "postgres-db"), "host")
	testenv.Eventually(b, tenant.SQL(b, primary, login, "CREATE UNLOGGED TABLE orders (id int, at timestamp, token text, customer text, state text, cents int)").Is(""))
	server, filled := s3server.Start(b), 0
	// The small dump takes under two seconds, and so is noisier.
	for _, size := range []struct{ megabytes, rounds int }{{100, 11}, {1000, 3}} {
		for _, store := range []string{"volume", "s3"} {
			b.Run(fmt.Sprintf("%dMB/%s", size.megabytes, store), func(b *testing.B) {
				if rows := size.megabytes * rowsPerMB; rows > filled {
					must(b, tenant.SQL(b, primary, login, fmt.Sprintf(fill, filled+1, rows)).Is("")())
					must(b, tenant.SQL(b, primary, login, "VACUUM FREEZE ANALYZE orders").Is("")())
					filled = rows
				}
				if store == "s3" {
					notebook.UseS3(b, env, server, chandlerv1.ReasonAvailable)
				} else {
					notebook.EditLocation(b, env, fmt.Sprintf("spec: {s3: null, volume: {path: %q}}", layout.Dir(env.Dir).Backups()), chandlerv1.ReasonAvailable)
				}
				for b.Loop() {
					compare(b, admin, primary, size.rounds)
				}
			})
		}
	}
}

func compare(b *testing.B, admin tenant.Admin, primary testenv.Pod, rounds int) {
	env, def := admin.Env, &cozyv1.ApplicationDefinition{}
	must(b, env.Client.Get(b.Context(), client.ObjectKey{Name: "postgres"}, def))
	operation := def.Spec.Operations.Backup
	env.Restart(b, layout.Backup)
	var plain, backups []float64
	var status chandlerv1.ApplicationBackupStatus
	for range rounds {
		file, err := os.Create(filepath.Join(b.TempDir(), "dump"))
		must(b, err)
		dump := env.KubectlCmd(append([]string{"exec", "-n", primary.Namespace, primary.Name, "-c", operation.Container, "--"}, operation.Dump...)...).Exec(b.Context())
		dump.Stdout = file
		plain = append(plain, seconds(func() { must(b, dump.Run()) }))
		must(b, file.Close())
		must(b, os.Remove(file.Name()))

		var name string
		backups = append(backups, seconds(func() { name = strings.TrimSpace(admin.Chandler("backup", "postgres/db").OK(b)) }))
		status = notebook.Await(b, admin, name, chandlerv1.BackupCompleted).Status
		admin.Kubectl("delete", "applicationbackup", name).OK(b)
	}
	b.ReportMetric(median(plain), "s/kubectl-exec")
	b.ReportMetric(median(backups), "s/backup")
	b.ReportMetric(median(backups)/median(plain), "ratio")
	b.ReportMetric(metered.PeakMiB(b, env, layout.Backup), "MiB/peak")
	b.ReportMetric(float64(status.DumpSize)/1e6, "MB/dump")
	b.ReportMetric(float64(status.Size)/1e6, "MB/stored")
}

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

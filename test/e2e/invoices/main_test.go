// Package invoices tests invoices and prices on the demonstration. Closing a month cannot be undone, so each test has
// months, tenants and resource types of its own. An edit of the prices makes a closing start over, so most tests make
// theirs before they run in parallel.
package invoices

import (
	"os"
	"testing"
	"time"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	root = "tenant-root"
	hour = time.Hour
)

var (
	env     *testenv.Env
	undated time.Time
)

func TestMain(m *testing.M) {
	metered.RunAllAtOnce()
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}, Demo: true}))
}

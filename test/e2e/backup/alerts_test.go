package backup

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// awaitAlerts scrapes the backup controller into VictoriaMetrics, and waits until just these of the shipped rules hold
// for the admin's tenant. Every rule has to be a valid query.
func awaitAlerts(t *testing.T, admin tenant.Admin, want ...string) {
	t.Helper()
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	text, err := os.ReadFile(testenv.RepoPath("deploy", "files", "backup-alerts.yaml"))
	must(t, err)
	must(t, yaml.Unmarshal(text, &file))
	store := admin.Env.URL(layout.VictoriaMetrics)
	var scrape strings.Builder
	for line := range strings.Lines(admin.Env.Inspect(t, "backup-metrics", "/metrics")) {
		if strings.HasPrefix(line, "chandler_backup_") {
			scrape.WriteString(line)
		}
	}
	response, err := http.Post(store+"/api/v1/import/prometheus", "text/plain", strings.NewReader(scrape.String()))
	must(t, err)
	must(t, response.Body.Close())
	testenv.Eventually(t, func() error {
		var firing []string
		for _, rule := range file.Groups[0].Rules {
			query := url.Values{"query": {rule.Expr}, "nocache": {"1"}, "step": {"10m"}, "latency_offset": {"1ms"}, "time": {fmt.Sprint(time.Now().Unix())}}
			answer, err := metered.Get(store + "/api/v1/query?" + query.Encode())
			if err != nil || !strings.Contains(answer, `"status":"success"`) {
				return fmt.Errorf("rule %s gives %s (%w)", rule.Alert, answer, err)
			}
			if strings.Contains(answer, `"tenant":"`+admin.Namespace+`"`) {
				firing = append(firing, rule.Alert)
			}
		}
		if !slices.Equal(firing, want) {
			return fmt.Errorf("the rules that hold are %v, want %v", firing, want)
		}
		return nil
	})
}

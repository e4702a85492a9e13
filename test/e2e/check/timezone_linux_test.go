package check

import (
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// hideZones runs its arguments with an empty directory over each place where Go looks for time zones.
const hideZones = `
for dir in /usr/share/zoneinfo /usr/share/lib/zoneinfo /usr/lib/locale/TZ /etc/zoneinfo; do
  if [ -d $dir ]; then mount -t tmpfs none $dir || exit; fi
done
exec "$@"`

func TestCELHasTimeZonesWhereTheSystemHasNone(t *testing.T) {
	unshare := need.Program(t, "unshare")
	withoutZones := func(args ...string) testenv.Cmd {
		return testenv.Command(unshare, append([]string{"--map-root-user", "--mount", "sh", "-c", hideZones, "sh"}, args...)...).
			Env("ZONEINFO=", "GOROOT="+t.TempDir())
	}
	if withoutZones("true").Run(t).Code != 0 {
		need.Missing(t, "user and mount namespaces")
	}
	converted := withoutZones(env.Binary, "convert", "--to", "v2", "-f", "-").Stdin(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: alarms.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Alarm, plural: alarms}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {at: {type: string}}}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {at: {type: string}, hour: {type: integer}}}}}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata: {name: alarms.example.com}
spec:
  rules: [{from: v1, to: v2, forward: {set: {hour: "timestamp(self.at).getHours('Asia/Tokyo')"}}}]
---
apiVersion: example.com/v1
kind: Alarm
metadata: {name: a}
at: "2026-01-01T01:00:00Z"
`).OK(t)
	wantText(t, converted, "hour: 10\n")
}

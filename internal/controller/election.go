package controller

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/chandler-io/chandler/catalog"
)

// leaseLabel on the controller's Lease says how many chart versions its last holder serves, which grows from release
// to release. By it, the admission policy chandler-controller-lease keeps an older controller from taking over during
// an upgrade, and rolling every application back to its own charts.
const leaseLabel = "chandler.io/catalog"

// leaseLabels returns what this process writes on the Lease. The random part tells it from a controller that is so
// old that it leaves the label as it is.
func leaseLabels() map[string]string {
	return map[string]string{leaseLabel: fmt.Sprintf("%d.%s", catalog.VersionCount(), rand.String(10))}
}

package forecast

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// application is what the meter will find of one application.
type application struct {
	// kind is in lower case, as monitors and plans have it.
	kind, plan   string
	paused       bool
	reservations []reserves.Reservation
}

func (a application) paysPlan() bool { return a.plan != "" && !a.paused }

func (a application) covered() bool { return a.paysPlan() && a.plan != cozyv1.UnknownPlan }

// groups returns the segments of an application's plan, pods, claims and load balancers.
func (t Terms) groups(app application) (groups []report.Group) {
	add := func(role chandlerv1.Segment, count int64, held corev1.ResourceList) {
		if count > 0 {
			role.Resources = usage.FormatResources(held, t.VCPURatio)
			groups = append(groups, report.Group{Segment: role, Count: count})
		}
	}
	if app.paysPlan() {
		add(chandlerv1.Segment{Kind: app.kind, Type: app.plan}, 1, usage.Plan())
	}
	for _, r := range app.reservations {
		role := chandlerv1.Segment{Kind: cmp.Or(r.Kind, app.kind), Type: r.Type, Covered: app.covered()}
		if r.HasPod {
			add(role, r.Count, corev1.ResourceList{corev1.ResourceCPU: r.CPU, corev1.ResourceMemory: r.Memory})
		}
		if !r.Storage.IsZero() {
			add(role, r.Count, usage.Volume(cmp.Or(r.StorageClass, t.DefaultClass), r.Storage))
		}
		add(role, r.LoadBalancers, usage.LoadBalancer(usage.Addresses("", 1)))
	}
	return groups
}

package backup

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/plan"
)

// A plan's namespace is called tenant, since Prometheus gives the label "namespace" that of the pod.
var (
	planLabels  = []string{"tenant", "plan"}
	planFailing = prometheus.NewDesc("chandler_backup_plan_failing", "1 if a plan cannot make backups, or its last one failed.", planLabels, nil)
	planOverdue = prometheus.NewDesc("chandler_backup_plan_overdue_seconds", "How long a plan has owed a good backup.", planLabels, nil)
	planLast    = prometheus.NewDesc("chandler_backup_plan_last_success_timestamp_seconds", "The time of a plan's newest good backup.", planLabels, nil)

	locationLabels     = []string{"location"}
	locationReady      = prometheus.NewDesc("chandler_backup_location_ready", "1 if a location passed its last test.", locationLabels, nil)
	locationUnreadable = prometheus.NewDesc("chandler_backup_location_unreadable", "Backups that are damaged or gone, or that no key opens.", locationLabels, nil)
)

// collector reads the statuses in the cache at each scrape, so a deleted plan leaves no series behind.
type collector struct{ cache client.Reader }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{planFailing, planOverdue, planLast, locationReady, locationUnreadable} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var plans chandlerv1.BackupPlanList
	var locations chandlerv1.BackupLocationList
	if c.cache.List(ctx, &plans) != nil || c.cache.List(ctx, &locations) != nil {
		return // an alert fires if the series stay away
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, p := range plans.Items {
		gauge(planFailing, oneIf(plan.Failing(&p)), p.Namespace, p.Name)
		gauge(planOverdue, plan.Overdue(&p, time.Now()).Seconds(), p.Namespace, p.Name)
		if p.Status.LastBackup != nil {
			gauge(planLast, float64(p.Status.LastBackup.Unix()), p.Namespace, p.Name)
		}
	}
	for _, l := range locations.Items {
		gauge(locationReady, oneIf(meta.IsStatusConditionTrue(l.Status.Conditions, chandlerv1.ConditionReady)), l.Name)
		gauge(locationUnreadable, float64(l.Status.Unreadable), l.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

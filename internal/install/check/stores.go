package check

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// enoughRetentionDays lets last year's bills be made again, with a month to spare.
	enoughRetentionDays = 400
	// leastRetentionDays keeps the first day of a month until the next month has ended.
	leastRetentionDays = 62
	// stalledAfter is far above the interval at which the controller advances status.completeThrough.
	stalledAfter = 10 * time.Minute
)

// stores reads what the controller last saw of the usage stores, since this command may not reach them.
func (c Cluster) stores(ctx context.Context) (Findings, error) {
	ledger := &chandlerv1.UsageLedger{}
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: chandlerv1.LedgerName}, ledger); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	controller := &appsv1.Deployment{} // there is none if the processes run outside the cluster
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: "chandler-controller"}, controller); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return c.judgeLedger(ledger.Status, namesStore(controller), time.Now()), nil
}

func namesStore(controller *appsv1.Deployment) bool {
	return len(flagValues(controller, "--usage-store-config")) > 0 || len(flagValues(controller, "--usage-store")) > 0
}

// judgeLedger needs to be told whether a store is set. A ledger that is absent or has no holder looks the same
// with metering off as it does before the controller has started to meter.
func (c Cluster) judgeLedger(ledger chandlerv1.LedgerStatus, storeIsSet bool, now time.Time) (found Findings) {
	metering := len(ledger.Stores) > 0 && ledger.Holder != ""
	if !metering && storeIsSet {
		found.add(Warning, "try again in a moment, then "+c.logsOf("controller"), "the controller has not looked at the usage stores yet")
		return found
	}
	if !metering {
		found.add(Warning, "to bill, run chandler install --set billing.dedicated.enabled=true, or list your own stores in billing.stores",
			"no usage store is set, so metering is off")
		return found
	}
	const lengthen = "restart it with -retentionPeriod=400d or more; usage older than that is lost for good"
	for _, store := range ledger.Stores {
		switch days := store.RetentionDays; {
		case store.Error != "":
			found.add(Problem, "bring it back, or correct billing.stores; records wait in the outbox meanwhile",
				"usage store %s is unreachable or unusable: %s", store.Name, store.Error)
		case days == 0:
			found.add(Warning, "state it as retention in billing.stores", "usage store %s does not tell its retention", store.Name)
		case days < leastRetentionDays:
			found.add(Problem, lengthen, "usage store %s has a retention of %d days, too short to bill last month", store.Name, days)
		case days < enoughRetentionDays:
			found.add(Warning, lengthen, "usage store %s has a retention of %d days, too short to bill last year again", store.Name, days)
		default:
			found.add(OK, "", "usage store %s is reachable and keeps %d days", store.Name, days)
		}
	}
	if lag := now.Sub(ledger.CompleteThrough.Time); lag > stalledAfter {
		found.add(Problem, c.logsOf("controller"), "metering has stood still for %s", lag.Round(time.Minute))
	}
	return found
}

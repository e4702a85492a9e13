package estimate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

func TestNew(t *testing.T) {
	for name, c := range map[string]struct {
		application, quota string
		want               View
	}{
		"an order":        {`{monthlyCost: "1234.565", plan: M}`, "{fits: true}", View{Price: "1,234.57 EUR", Plan: "M"}},
		"next to nothing": {`{monthlyCost: "0.004"}`, "{fits: true}", View{Price: "< 0.01 EUR"}},
		"a dearer edit": {`{monthlyCost: "2.004", current: {monthlyCost: "1.006"}}`, "{fits: true}",
			View{Price: "2.00 EUR", Before: "1.01 EUR", Difference: "0.99 EUR more"}},
		"a cheaper edit": {`{monthlyCost: "1", current: {monthlyCost: "3"}}`, "{fits: true}",
			View{Price: "1.00 EUR", Before: "3.00 EUR", Difference: "2.00 EUR less"}},
		"a resource with no price": {`{monthlyCost: "2", incomplete: true, current: {monthlyCost: "1"}, notes: [an aside, its cost leaves out X]}`, "{fits: true}",
			View{Price: "at least 2.00 EUR", Before: "1.00 EUR", Notes: []string{"Its cost leaves out X.", "An aside."}}},
		"no price list": {`{incomplete: true, current: {}, notes: ["its cost cannot be told: the cluster has no price list", going away]}`, "{fits: true}",
			View{Notes: []string{"Its cost cannot be told: the cluster has no price list."}}},
		"it fits": {"{}", "{fits: true, needs: [{resource: fast.storageclass.storage.k8s.io/requests.storage, adds: 1Gi, left: 2Gi, limit: 3Gi}]}",
			View{Fit: "It fits the quota.", Needs: []Need{{"Storage of class fast", "1Gi", "2Gi", "3Gi"}}}},
		"it does not": {"{}", `{fits: false, message: 'exceeded quota "a": memory: needs 8Gi, 1Gi left of 2Gi; exceeded quota "b": pods: needs 2, 0 left of 1. Ask for less'}`,
			View{Short: true, Fit: "It does not fit the quota. Memory: needs 8Gi, 1Gi left of 2Gi; pods: needs 2, 0 left of 1."}},
		"mixed units": {"{}", `{fits: false, message: 'exceeded quota "a": storage: needs 9262581760 more, 1500m left', needs: [{resource: memory, adds: 500000Ki, left: 1181116006400m, limit: 1536Mi}]}`,
			View{Short: true, Fit: "It does not fit the quota. Storage: needs 8.63Gi more, 1500m left.", Needs: []Need{{"Memory", "488.28Mi", "1.1Gi", "1536Mi"}}}},
		"no telling": {"{}", "{message: there is no telling}", View{Fit: "It may not fit the quota: there is no telling."}},
	} {
		var quote billingv1.QuoteStatus
		if err := yaml.UnmarshalStrict([]byte("{currency: EUR, applications: ["+c.application+"], quota: "+c.quota+"}"), &quote); err != nil {
			t.Fatal(name, err)
		}
		if diff := cmp.Diff(&c.want, New(quote, []string{"going away"})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

package define

import (
	"context"
	"fmt"
	"slices"
	"strings"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/locks"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
)

// guard adds to a definition, and to the options of its schema, what comes of trying the offered values.
func (d *draft) guard(ctx context.Context, bench *render.Bench, study *vary.Study, options *schema.Options) error {
	secrets, notes := bench.ProposeSecrets(ctx, secretSpecs(bench, study))
	d.def.Spec.Secrets, d.notes = secrets, append(d.notes, notes...)
	d.hideLeaks(bench, study)
	d.warnOfUpgrades(ctx, bench, study)
	d.warnOfPauses(study)
	locked := locks.Find(study)
	d.warnOfDeletions(study, locked)
	for _, lock := range locked {
		rule, reads, ok := lock.Rule()
		if !ok {
			d.note(schema.Warning, lock.Path.String(), "no rule can refuse the edits of this value that fail because "+lock.Why)
			continue
		}
		options.Rules, options.Reads = append(options.Rules, rule), append(options.Reads, reads...)
		d.note(schema.Locked, lock.Path.String(), rule.Message)
	}
	return d.limitNames(ctx, bench, study)
}

// hideLeaks stops exposing the Secrets into which a tenant's value would put what tenants should not read.
func (d *draft) hideLeaks(bench *render.Bench, study *vary.Study) {
	secrets := &d.def.Spec.Secrets
	for name, why := range d.leaks(bench, study) {
		d.note(schema.LeftOut, "Secret "+name, "not exposed: "+why+"; fixing that value with --set avoids this")
		// An application that is named like the chart has the Secret under a shorter name.
		namesake := strings.Replace(name, "}}-"+d.chart.Name(), "}}", 1)
		for i := range secrets.Include {
			secrets.Include[i].ResourceNames = slices.DeleteFunc(secrets.Include[i].ResourceNames, func(listed string) bool { return listed == name || listed == namesake })
		}
	}
	// A selector without names would select all.
	secrets.Include = slices.DeleteFunc(secrets.Include, func(s cozyv1.ResourceSelector) bool { return len(s.ResourceNames) == 0 })
}

func (d *draft) limitNames(ctx context.Context, bench *render.Bench, study *vary.Study) error {
	limit, err := bench.LongestName(ctx, d.def.Spec, specsOf(bench, study))
	switch {
	case err != nil || limit.Cause == "":
		return err
	case limit.Length < render.ShortestName:
		d.warn("even with a name of %d characters %s; give a shorter --prefix", render.ShortestName, limit.Cause)
	}
	d.def.Spec.Application.NameRule = &chandlerv1.Check{
		Rule:    fmt.Sprintf("size(self) <= %d", limit.Length),
		Message: fmt.Sprintf("may have at most %d characters, or %s", limit.Length, limit.Cause),
	}
	return nil
}

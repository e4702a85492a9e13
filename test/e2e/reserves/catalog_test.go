package reserves

import (
	"fmt"
	"slices"
	"testing"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/values"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/reserved"
	"github.com/chandler-io/chandler/test/internal/service"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// specs returns those with which every kind is ordered.
func specs(kind service.Kind) []string {
	volumes := "size: 31.5Gi, storageClass: other, "
	if kind.Diskless {
		volumes = ""
	}
	return []string{"{}", "{" + volumes + `resources: {cpu: "0.333", memory: 1.1G}, external: true, allowFrom: [0.0.0.0/0]}`}
}

// moreSpecs has further ones, by kind.
var moreSpecs = map[string][]string{
	"Postgres":   {"{replicas: 1, size: 1.5Ti, resources: {cpu: 2}}", "{replicas: 3}"},
	"Redis":      {"{replicas: 1}"},
	"Etcd":       {"{replicas: 5}"},
	"Kubernetes": {"{replicas: 1, etcd: {replicas: 1, resources: {cpu: 2, memory: 1G}}}"},
}

// specsOf returns all those with which a kind is ordered.
func specsOf(name string) []string {
	i := slices.IndexFunc(service.Kinds, func(kind service.Kind) bool { return kind.Name == name })
	if i < 0 {
		return []string{"{}"}
	}
	return append(moreSpecs[name], specs(service.Kinds[i])...)
}

func TestTheCatalogReservesWhatItRunsAndIsBilledAsQuoted(t *testing.T) {
	t.Parallel()
	setPrices(t)
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: other}, provisioner: sandbox.chandler.io}")
	defs, err := catalog.Definitions("platform")
	kinds.Check(t, err)
	namespace := tenant.New(t, env, "whole").Namespace
	estimates, held := map[string]billingv1.Estimate{}, map[apps.App][]reserves.Reservation{}
	for _, def := range defs {
		// Package previews does the same for the operators' kinds.
		if def.Spec.Preview {
			continue
		}
		kind, errs := definition.Compile(def, definition.Platform{})
		kinds.Check(t, errs.ToAggregate())
		for i, spec := range specsOf(def.Spec.Application.Kind) {
			app := named(def.Spec.Application.Kind, namespace, fmt.Sprint("a", i))
			estimates[app.Release()], held[app] = quoted.Ask(t, app, spec), reservations(t, kind, spec)
			kinds.Check(t, order(t, app, spec))
		}
	}
	for app, reservations := range held {
		reserved.WantWorkloads(t, app.WaitReady(t), reservations)
	}
	quoted.WantBill(t, env, namespace, estimates)
}

func reservations(t *testing.T, kind *definition.Kind, spec string) []reserves.Reservation {
	t.Helper()
	if kind.MakesTenants {
		return nil
	}
	if kind.Reserves == nil {
		t.Fatalf("%s has no reserves", kind.Definition.Name)
	}
	tree, err := values.Parse(kinds.JSON(t, spec))
	kinds.Check(t, err)
	found, err := kind.Reserves.Evaluate(tree)
	kinds.Check(t, err)
	return found
}

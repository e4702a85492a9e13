package check

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// requirements looks for the APIs that served kinds need. One that is missing is a warning, since orders that need it are refused.
// For a preview it is not: the catalog has several whose operators most platforms will never install.
func (c Cluster) requirements(ctx context.Context) (found Findings, _ error) {
	var list cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &list); err != nil {
		return nil, err
	}
	for i := range list.Items {
		if def := list.Items[i].Served(); def != nil {
			for _, need := range def.Spec.Requires {
				if need.Resource != "" {
					found = append(found, c.judgeRequirement(ctx, def, need)...)
				}
			}
		}
	}
	return found, nil
}

func (c Cluster) judgeRequirement(ctx context.Context, def *cozyv1.ApplicationDefinition, need cozyv1.Requirement) (found Findings) {
	kind := def.Spec.Application.Kind
	orders, are, which := "every order of "+kind, "is", ""
	if need.When != "" {
		orders, are, which = "some orders of "+kind, "are", "; "+whichOrders(def, need)
	}
	switch served, err := c.Serves(ctx, schema.ParseGroupResource(need.Resource)); {
	case err != nil:
		found.add(Problem, "see kubectl get apiservices", "%s, which %s needs, does not answer: %v", need.Resource, kind, err)
	case served:
		found.add(OK, "", "the cluster has %s, which %s needs", need.Resource, kind)
	case def.Spec.Preview:
		found.add(OK, "", "%s, a preview, %s refused until the cluster has %s%s", orders, are, need.Resource, which)
	default:
		found.add(Warning, "to offer that, install the operator that serves it", "the cluster has no %s, so %s %s refused%s", need.Resource, orders, are, which)
	}
	return found
}

// whichOrders stands in for a requirement's condition, which is CEL.
func whichOrders(def *cozyv1.ApplicationDefinition, need cozyv1.Requirement) string {
	if need.Message == "" {
		return "spec.requires of definition " + def.Name + " says which"
	}
	return fmt.Sprintf("tenants are told %q", need.Message)
}

// Package appkind finds application kinds by discovery, which every user may read, and by the names that kubectl takes.
package appkind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Kind is an application kind in one version.
type Kind struct {
	// Name is the kind as manifests spell it, such as Postgres.
	Name       string
	Singular   string
	ShortNames []string
	Resource   schema.GroupVersionResource
}

// FromNames returns the kind that a CRD or a definition names, in no version.
func FromNames(names apiextensionsv1.CustomResourceDefinitionNames, group string) Kind {
	return Kind{Name: names.Kind, Singular: names.Singular, ShortNames: names.ShortNames, Resource: schema.GroupVersionResource{Group: group, Resource: names.Plural}}
}

// Discover returns each kind of a group once, in the most preferred version that serves it. If some version
// cannot be read, it returns the kinds of the others together with an error.
func Discover(client discovery.DiscoveryInterface, group string) (kinds []Kind, errs error) {
	groups, err := client.ServerGroups()
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
	if index < 0 {
		return nil, fmt.Errorf("the cluster does not serve the API group %s", group)
	}
	for _, version := range groups.Groups[index].Versions {
		list, err := client.ServerResourcesForGroupVersion(version.GroupVersion)
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("discovering the kinds of %s: %w", version.GroupVersion, err))
			continue
		}
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") || slices.ContainsFunc(kinds, func(k Kind) bool { return k.Resource.Resource == r.Name }) {
				continue
			}
			kinds = append(kinds, Kind{
				Name: r.Kind, Singular: r.SingularName, ShortNames: r.ShortNames,
				Resource: schema.GroupVersionResource{Group: group, Version: version.Version, Resource: r.Name},
			})
		}
	}
	return kinds, errs
}

// Resolve returns the kind of a group that has a name.
func Resolve(client discovery.DiscoveryInterface, group, name string) (Kind, error) {
	kinds, err := Discover(client, group)
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return k.IsCalled(name) }); i >= 0 {
		return kinds[i], nil
	}
	if err != nil {
		return Kind{}, err
	}
	return Kind{}, Unknown(name, kinds)
}

// Unknown returns the error for a name that none of the kinds has.
func Unknown(name string, kinds []Kind) error {
	var known []string
	for _, kind := range kinds {
		known = append(known, kind.Singular)
	}
	if len(known) == 0 {
		return fmt.Errorf("there is no application kind %q, nor any other", name)
	}
	slices.Sort(known)
	return fmt.Errorf("there is no application kind %q; the kinds are %s", name, strings.Join(known, ", "))
}

// IsCalled reports whether a name is the kind's own, its singular, its plural or a short name, in any case.
// As in kubectl, the group or its start may follow, or a version and the group. The version is not compared.
func (k Kind) IsCalled(name string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(name), ".")
	_, afterVersion, _ := strings.Cut(qualifier, ".")
	if !strings.HasPrefix(k.Resource.Group, qualifier) && afterVersion != k.Resource.Group {
		return false
	}
	return name != "" && slices.Contains(append([]string{k.Resource.Resource, k.Singular, strings.ToLower(k.Name)}, k.ShortNames...), name)
}

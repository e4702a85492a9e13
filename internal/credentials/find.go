package credentials

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Find reads the details of the application that KIND/NAME refers to. KIND is any name that kubectl
// takes for a kind of the group. An application that exposes nothing is an error.
func Find(ctx context.Context, cfg *rest.Config, group, namespace, reference string) (*Details, error) {
	kind, name, _ := strings.Cut(reference, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not of the form KIND/NAME, such as postgres/db", reference)
	}
	client, err := kubernetes.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	groupVersion, resource, err := resolve(client, group, kind)
	if err != nil {
		return nil, err
	}
	result := client.Discovery().RESTClient().Get().AbsPath("/apis", groupVersion).Namespace(namespace).Resource(resource).Name(name).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	raw, _ := result.Raw()
	var app appsv1.Application
	if err := json.Unmarshal(raw, &app); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", reference, err)
	}
	details, err := Read(ctx, client, &app)
	if err == nil && len(details.Secrets)+len(details.Services)+len(details.Ingresses) == 0 {
		return nil, fmt.Errorf("%s exposes no credentials or endpoints; if it is new, wait until it is ready", reference)
	}
	return details, err
}

// resolve returns the most preferred version that serves a kind, and the kind's resource.
func resolve(client kubernetes.Interface, group, kind string) (groupVersion, resource string, errs error) {
	groups, err := client.Discovery().ServerGroups()
	if err != nil {
		return "", "", err
	}
	index := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
	if index < 0 {
		return "", "", fmt.Errorf("the cluster does not serve the API group %s", group)
	}
	wanted := strings.TrimSuffix(strings.ToLower(kind), "."+group)
	var known []string
	for _, version := range groups.Groups[index].Versions {
		list, err := client.Discovery().ServerResourcesForGroupVersion(version.GroupVersion)
		if err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") {
				continue
			}
			if slices.Contains(append([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...), wanted) {
				return version.GroupVersion, r.Name, nil
			}
			known = append(known, r.SingularName)
		}
	}
	if errs != nil {
		return "", "", errs
	}
	slices.Sort(known)
	return "", "", fmt.Errorf("there is no application kind %q; the kinds are %s", kind, strings.Join(slices.Compact(known), ", "))
}

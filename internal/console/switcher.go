package console

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chandler-io/chandler/internal/console/directory"
)

// visibleLifetime is how long the list of a user's namespaces is cached. Pages check rights on every request.
const visibleLifetime = 10 * time.Second

// tenantGroup matches the groups that tenants' roles are bound to.
var tenantGroup = regexp.MustCompile(`^(tenant-[-a-z0-9]{0,55}[a-z0-9])-(?:view|use|admin)$`)

type tenantsPage struct {
	Tenants, Others []tenantLink
	// Partial is true if the list was guessed from the user's groups.
	Partial bool
	// Kept is what a switch by name takes along.
	Kept url.Values
}

type tenantLink struct {
	Name, Path string
	// Depth is the number of its ancestors that are in the list, up to what the page can indent.
	Depth int
}

// likely returns the namespaces that the user's kubeconfig and groups point to.
func (v *visit) likely() (found []directory.Namespace) {
	var names []string
	for _, group := range v.client.Groups {
		if match := tenantGroup.FindStringSubmatch(group); match != nil {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	if v.gate.UsesLink() && v.Namespace != "default" {
		names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == v.Namespace }), 0, v.Namespace)
	}
	for _, name := range slices.Compact(names) {
		if !v.directory.Lacks(name) {
			found = append(found, directory.Namespace{Name: name, Tenant: strings.HasPrefix(name, "tenant-")})
		}
	}
	return found
}

func (v *visit) visibleNamespaces() (visible []directory.Namespace, complete bool, err error) {
	all, complete := v.directory.Namespaces()
	if !complete {
		all = v.likely()
	}
	question, _ := json.Marshal([]any{v.client.UserInfo, all}) // these types always encode
	key := sha256.Sum256(question)
	if answer, ok := v.visible.Get(key); ok {
		return answer.([]directory.Namespace), complete, nil
	}
	if visible, err = v.client.Filter(v.ctx, all, v.kinds); err == nil {
		v.visible.Add(key, visible, visibleLifetime)
	}
	return visible, complete, err
}

// keptQuery returns the choices that go along to another tenant.
func keptQuery(query url.Values) url.Values {
	maps.DeleteFunc(query, func(key string, _ []string) bool { return key != "period" && key != "measure" })
	return query
}

// switchPath returns the page of a namespace that a request to switch to it asks for.
func switchPath(namespace string, query url.Values) string {
	switch section := query.Get("section"); section {
	case "catalog", "tenant":
		return tenantPath(namespace, section)
	case "usage":
		return strings.TrimSuffix(tenantPath(namespace, "usage?"+keptQuery(maps.Clone(query)).Encode()), "?")
	}
	return "/t/" + namespace
}

func (v *visit) showTenants() error {
	query := v.r.URL.Query()
	if name := strings.TrimSpace(query.Get("namespace")); len(validation.IsDNS1123Label(name)) == 0 {
		return v.redirect(switchPath(name, query))
	}
	visible, complete, err := v.visibleNamespaces()
	if err != nil {
		return err
	}
	data, depths := tenantsPage{Partial: !complete, Kept: keptQuery(maps.Clone(query))}, map[string]int{}
	data.Kept.Set("section", query.Get("section"))
	for _, namespace := range visible {
		link := tenantLink{Name: namespace.Name, Path: switchPath(namespace.Name, query)}
		if !namespace.Tenant {
			data.Others = append(data.Others, link)
			continue
		}
		for _, ancestor := range namespace.Ancestors {
			link.Depth = max(link.Depth, depths[ancestor])
		}
		depths[link.Name], data.Tenants = min(link.Depth+1, 3), append(data.Tenants, link)
	}
	return v.render(http.StatusOK, "tenants", "Tenants", data)
}

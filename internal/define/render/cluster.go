package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/kube/scheme"
)

// DefaultKubeVersion is the newest Kubernetes that Chandler supports.
const DefaultKubeVersion = "v1.37.0"

// Cluster is what templates are told of the cluster. Its zero value is plain Kubernetes with Flux and Chandler.
type Cluster struct {
	KubeVersion string
	// APIVersions are further APIs, each as GROUP/VERSION or GROUP/VERSION/KIND.
	APIVersions []string
}

// builtIn holds the APIs of every cluster, and the groups that are Kubernetes' own. Helm's offline list will not do:
// it has no kinds, and has versions that were removed years ago.
var builtIn = sync.OnceValues(func() (apis []string, kubernetesGroups map[string]bool) {
	kubernetesGroups = map[string]bool{}
	known := scheme.New()
	for kind := range known.AllKnownTypes() {
		object, _ := known.New(kind)
		if _, hasMetadata := object.(metav1.Object); !hasMetadata || slices.Contains(unlisted, kind.Kind) {
			continue
		}
		if !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io") {
			kubernetesGroups[kind.Group] = true
			if !stableVersion.MatchString(kind.Version) { // off by default, or gone
				continue
			}
		}
		apis = append(apis, spell(kind.GroupVersion().String(), kind.Kind)...)
	}
	return append(apis, spell(appsv1.DefaultGroup+"/v1alpha1", "Tenant")...), kubernetesGroups
})

// unlisted are the kinds that discovery does not have under their own group: those of subresources, and an internal one.
var unlisted = []string{"Scale", "Eviction", "TokenRequest", "RangeAllocation"}

var stableVersion = regexp.MustCompile(`^v[0-9]+$`)

// spell gives both forms in which Helm lists an API.
func spell(groupVersion, kind string) []string {
	return []string{groupVersion, groupVersion + "/" + kind}
}

// Capabilities returns what an install would be told, before the chart's own CRDs.
func (c Cluster) Capabilities() (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(cmp.Or(c.KubeVersion, DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("--kube-version %q: give a version such as 1.36.2", c.KubeVersion)
	}
	always, _ := builtIn()
	apis := slices.Concat(always, c.APIVersions)
	for _, api := range c.APIVersions {
		if strings.Count(api, "/") == 2 {
			apis = append(apis, api[:strings.LastIndex(api, "/")])
		}
	}
	slices.Sort(apis)
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, slices.Compact(apis)
	return capabilities, nil
}

// with adds the APIs of a chart's crds folders, which Helm installs before it renders the templates.
func (c Cluster) with(crds []Object) Cluster {
	c.APIVersions = slices.Clone(c.APIVersions)
	for _, crd := range crds {
		for _, version := range crd.List("spec", "versions") {
			if version.Value("served") == true {
				c.APIVersions = append(c.APIVersions, crd.Text("spec", "group")+"/"+version.Text("name")+"/"+crd.Text("spec", "names", "kind"))
			}
		}
	}
	return c
}

var askedAPI = regexp.MustCompile(`APIVersions\.Has\s+"([a-z0-9.-]+/v\w+(?:/\w+)?)"`)

// checkCluster says where the chart and the cluster do not suit each other, and where the cluster was a guess.
func (p *Proposal) checkCluster(chart *helmchart.Chart, cluster Cluster, objects []Object) {
	capabilities, err := cluster.with(objects).Capabilities()
	if err != nil {
		return // nothing was rendered
	}
	if needed := chart.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, capabilities.KubeVersion.String()) {
		p.note(schema.Warning, "", "the chart needs Kubernetes %s, so Helm will not install it on %s; --kube-version names yours", needed, capabilities.KubeVersion.Version)
	}
	_, kubernetesGroups := builtIn()
	for _, o := range objects {
		version, err := kubeschema.ParseGroupVersion(o.GetAPIVersion())
		if err == nil && kubernetesGroups[version.Group] && !capabilities.APIVersions.Has(o.GetAPIVersion()+"/"+o.GetKind()) {
			p.note(schema.Warning, o.GetKind()+" in "+o.GetAPIVersion(), "Kubernetes does not serve this by default, so the install will fail")
		}
	}
	for _, template := range allTemplates(chart) {
		for _, match := range askedAPI.FindAllSubmatch(template.Data, -1) {
			api := string(match[1])
			if group, _, _ := strings.Cut(api, "/"); !kubernetesGroups[group] && !capabilities.APIVersions.Has(api) {
				p.note(schema.LeftOut, api, "the chart asks whether the cluster has this API, and was told no; if yours has it, give --api-versions")
			}
		}
	}
}

func allTemplates(chart *helmchart.Chart) []*common.File {
	templates := slices.Clone(chart.Templates)
	for _, sub := range chart.Dependencies() {
		templates = append(templates, allTemplates(sub)...)
	}
	return templates
}

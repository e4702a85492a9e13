package server

import (
	"fmt"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/discovery"
)

// configureAdmission chooses the plugins that kube-apiserver would run for a CRD.
func configureAdmission(o *options.RecommendedOptions, cluster discovery.ServerResourcesInterface) error {
	// A count quota is enforced by whichever server has the resource.
	resourcequota.Register(o.Admission.Plugins)
	o.Admission.RecommendedPluginOrder = append(o.Admission.RecommendedPluginOrder, resourcequota.PluginName)
	o.ExtraAdmissionInitializers = func(*genericapiserver.RecommendedConfig) ([]admission.PluginInitializer, error) {
		return []admission.PluginInitializer{countQuotas{}}, nil
	}

	// A plugin whose policies an older cluster does not serve would wait for them for ever.
	served, err := cluster.ServerResourcesForGroupVersion(admissionregistrationv1.SchemeGroupVersion.String())
	if err != nil {
		return fmt.Errorf("asking which admission policies the cluster has: %w", err)
	}
	if !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == mutating.PluginName }) {
		o.Admission.DisablePlugins = append(o.Admission.DisablePlugins, mutating.PluginName)
	}
	return nil
}

type countQuotas struct{}

func (countQuotas) Initialize(plugin admission.Interface) {
	if quota, ok := plugin.(initializer.WantsQuotaConfiguration); ok {
		quota.SetQuotaConfiguration(generic.NewConfiguration(nil, nil))
	}
}

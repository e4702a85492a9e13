package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/chandler-io/chandler/internal/kube/tenantname"
)

// tenantFlags are those that take a tenant, by its name or by its namespace.
var tenantFlags = []string{"namespace", "tenant", "exclude-tenants"}

// resolveTenantFlags puts a namespace in place of each tenant's name, so that the command itself sees only namespaces.
func resolveTenantFlags(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags) error {
	for _, name := range tenantFlags {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values, set := []string{flag.Value.String()}, func(values []string) error { return flag.Value.Set(values[0]) }
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values, set = list.GetSlice(), list.Replace
		}
		for i, value := range values {
			var err error
			if values[i], err = resolveTenant(cmd, cluster, value); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
		if err := set(values); err != nil {
			return err
		}
	}
	return nil
}

func resolveTenant(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags, name string) (string, error) {
	namespaces, reachable := namespacesOf(cluster)
	if !reachable {
		return name, nil // the command says why
	}
	namespace, err := tenantname.Resolve(cmd.Context(), namespaces, name, vantage(cmd, cluster))
	if err == nil && !strings.EqualFold(namespace, name) && !strings.EqualFold(namespace, tenantname.Prefix+name) {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s is taken for %s\n", name, namespace)
	}
	return namespace, err
}

// vantage returns the namespace whose sub-tenants come first: the one in --tenant once that is resolved, or else the kubeconfig's.
func vantage(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags) string {
	if flag := cmd.Flags().Lookup("tenant"); flag != nil && strings.HasPrefix(flag.Value.String(), tenantname.Prefix) {
		return flag.Value.String()
	}
	config, _ := cluster.ToRawKubeConfigLoader().RawConfig() // if it cannot be read, it has no context
	if context := config.Contexts[cmp.Or(*cluster.Context, config.CurrentContext)]; context != nil {
		return context.Namespace
	}
	return ""
}

func namespacesOf(cluster *genericclioptions.ConfigFlags) (corev1client.NamespaceInterface, bool) {
	config, err := cluster.ToRESTConfig()
	if err != nil {
		return nil, false
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, false
	}
	return client.Namespaces(), true
}

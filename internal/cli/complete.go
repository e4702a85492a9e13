package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
	"github.com/chandler-io/chandler/internal/kube/tenantname"
)

// completionTime bounds each request, since someone waits at the prompt.
const completionTime = 3 * time.Second

// completer finds words for the shell, with the user's rights. After any failure it has none.
type completer struct {
	ctx              context.Context
	clients          *kube.Clients
	group, namespace string
}

// completions returns the words for something that has been partly typed.
type completions func(c completer, typed string) []string

// argumentCompletions is by the word in a command's usage that stands for its first argument.
var argumentCompletions = map[string]completions{
	"KIND/NAME":  completer.applications,
	"KIND":       completer.kinds,
	"BACKUP":     resourceNames(chandlerv1.GroupVersion.WithResource("applicationbackups")),
	"KUBECONFIG": resourceNames(chandlerv1.GroupVersion.WithResource("tenantaccounts")),
	"NAMESPACE":  completer.tenants,
}

// completeFromCluster completes a command's first argument and its flag --namespace.
func completeFromCluster(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags) {
	completeFlag(cmd, cluster, "namespace", completer.tenants)
	words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))
	if len(words) < 2 || argumentCompletions[words[1]] == nil {
		return
	}
	first := words[1]
	if slices.Contains(words, "|") {
		first = words[len(words)-1] // of alternatives, the last says the most
	}
	complete := completion(cluster, argumentCompletions[first])
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func completeFlag(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags, name string, words completions) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, completion(cluster, words)))
}

func completion(cluster *genericclioptions.ConfigFlags, words completions) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		c, err := newCompleter(cmd, cluster)
		if err != nil {
			return nil, directive
		}
		found := slices.DeleteFunc(words(c, typed), func(word string) bool { return !strings.HasPrefix(word, typed) })
		if len(found) > 0 && strings.HasSuffix(found[0], "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return found, directive
	}
}

func newCompleter(cmd *cobra.Command, cluster *genericclioptions.ConfigFlags) (c completer, err error) {
	*cluster.Timeout = completionTime.String()
	if err := resolveTenantFlags(cmd, cluster); err != nil {
		return c, err
	}
	c = completer{ctx: cmd.Context(), group: appsv1.DefaultGroup}
	if flag := cmd.Flags().Lookup("apps-group"); flag != nil {
		c.group = flag.Value.String()
	}
	if c.namespace, _, err = cluster.ToRawKubeConfigLoader().Namespace(); err != nil {
		return c, err
	}
	if flag := cmd.Flags().Lookup("tenant"); flag != nil && flag.Changed {
		c.namespace = flag.Value.String()
	}
	config, err := cluster.ToRESTConfig()
	if err == nil {
		c.clients, err = kube.NewClients(config)
	}
	return c, err
}

func (c completer) kinds(string) (names []string) {
	kinds, _ := appkind.Discover(c.clients.Discovery, c.group)
	for _, kind := range kinds {
		names = append(names, kind.Singular)
	}
	return names
}

// applications completes the kind up to its slash, and then the name.
func (c completer) applications(typed string) (words []string) {
	kindName, _, hasSlash := strings.Cut(typed, "/")
	if !hasSlash {
		for _, name := range c.kinds(typed) {
			words = append(words, name+"/")
		}
		return words
	}
	kind, err := appkind.Resolve(c.clients.Discovery, c.group, kindName)
	if err != nil {
		return nil
	}
	for _, name := range resourceNames(kind.Resource)(c, typed) {
		words = append(words, kindName+"/"+name)
	}
	return words
}

func (c completer) tenants(typed string) []string {
	core, err := corev1client.NewForConfigAndClient(c.clients.Config, c.clients.HTTP)
	if err != nil {
		return nil
	}
	names := tenantname.List(c.ctx, core.Namespaces())
	if !strings.HasPrefix(typed, tenantname.Prefix) && !strings.HasPrefix(tenantname.Prefix, typed) {
		for i := range names {
			names[i] = strings.TrimPrefix(names[i], tenantname.Prefix)
		}
	}
	return names
}

func resourceNames(resource schema.GroupVersionResource) completions {
	return func(c completer, _ string) (names []string) {
		list, err := c.clients.Metadata.Resource(resource).Namespace(c.namespace).List(c.ctx, metav1.ListOptions{})
		if err != nil {
			return nil
		}
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names
	}
}

package cli

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/server/heap"
)

// process holds the flags that the server and the controller share.
type process struct {
	kubeconfig, namespace string
	group, account        string
	valuesFrom            []string
	log                   *logging
	// pace sets how often garbage is collected.
	pace func(context.Context)
}

// connectionFlags are those of processFlags that the backup controller has too.
func connectionFlags(cmd *cobra.Command) *process {
	p, flags := &process{log: loggingFlags(cmd), pace: heap.Pace}, cmd.Flags()
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "kubeconfig file; the default is the files in $KUBECONFIG, or ~/.kube/config, then the pod's own account")
	flags.StringVar(&p.namespace, "namespace", "chandler-system", "Chandler's own namespace")
	groupFlag(cmd, &p.group)
	flags.IntVarP(&p.log.verbosity, "v", "v", 0, "how much to log, from 0 up")
	return p
}

func processFlags(cmd *cobra.Command) *process {
	p, flags := connectionFlags(cmd), cmd.Flags()
	flags.StringVar(&p.account, "default-service-account", cozyv1.InstallerServiceAccount,
		`account that installs charts whose definition names none; "" is Flux's own identity`)
	flags.StringSliceVar(&p.valuesFrom, "default-values-from", nil,
		"Secret/NAME or ConfigMap/NAME with default values, for definitions that set no valuesFrom")
	return p
}

// start sets up logging and memory, and returns the connection to the cluster and the platform's settings.
func (p *process) start(ctx context.Context) (*rest.Config, definition.Platform, error) {
	platform, err := p.platform()
	if err != nil {
		return nil, platform, err
	}
	if err := p.log.setUp(); err != nil {
		return nil, platform, err
	}
	go p.pace(ctx)
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(p.loadingRules(), nil).ClientConfig()
	if err != nil {
		return nil, platform, err
	}
	cfg.QPS = -1 // kube-apiserver's priority and fairness does the limiting
	return cfg, platform, nil
}

func (p *process) loadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = p.kubeconfig
	return rules
}

func (p *process) platform() (definition.Platform, error) {
	platform := definition.Platform{Group: p.group, ServiceAccount: &p.account}
	if !strings.Contains(p.group, ".") || len(validation.IsDNS1123Subdomain(p.group))+len(validation.IsValidLabelValue(p.group)) > 0 {
		return platform, fmt.Errorf("--apps-group %q: must be a domain name of at most 63 characters, such as apps.example.com", p.group)
	}
	for _, ref := range p.valuesFrom {
		kind, name, _ := strings.Cut(ref, "/")
		if (kind != "Secret" && kind != "ConfigMap") || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return platform, fmt.Errorf("--default-values-from %q: must be Secret/NAME or ConfigMap/NAME", ref)
		}
		platform.ValuesFrom = append(platform.ValuesFrom, helmv2.ValuesReference{Kind: kind, Name: name})
	}
	return platform, nil
}

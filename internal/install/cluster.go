package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/chandler-io/chandler/internal/install/check"
	"github.com/chandler-io/chandler/internal/kube"
)

const (
	// definitionsCRD outlives an uninstall, and so tells where Chandler is or was.
	definitionsCRD = "applicationdefinitions.cozystack.io"
	// homeAnnotation holds Chandler's namespace. The chart sets it, so it is there whichever tool applied the chart.
	homeAnnotation = "chandler.io/namespace"
	nameLabel      = "app.kubernetes.io/name"
	componentLabel = "app.kubernetes.io/component"
)

// Cluster is a cluster that has, or is to have, Chandler in one namespace.
type Cluster struct {
	check.Cluster
	out io.Writer
	// home is the namespace that Chandler has been installed in, if any.
	home string
}

// Connect finds Chandler in a cluster. An empty namespace means the one it is in, or else the default.
// What is done later is reported to out.
func Connect(ctx context.Context, config *rest.Config, namespace string, out io.Writer) (*Cluster, error) {
	if err := checkNamespace(cmp.Or(namespace, DefaultNamespace)); err != nil {
		return nil, err
	}
	log.SetLogger(logr.Discard())
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := clients.Client.Get(ctx, client.ObjectKey{Name: definitionsCRD}, crd); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("looking for Chandler at %s: %w", config.Host, err)
	}
	home := crd.Annotations[homeAnnotation]
	if other := crd.Annotations[releaseAnnotation]; home != "" && other != "" && other != ReleaseName {
		return nil, fmt.Errorf("the chart is installed as release %q; these commands need it to be named %q", other, ReleaseName)
	}
	return &Cluster{
		Cluster: check.Cluster{Clients: clients, Namespace: cmp.Or(namespace, home, DefaultNamespace)},
		out:     out,
		home:    home,
	}, nil
}

func checkNamespace(namespace string) error {
	if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
		return fmt.Errorf("--namespace %q: %s", namespace, strings.Join(problems, "; "))
	}
	return nil
}

// checkHome refuses to act on one namespace when Chandler is in another.
func (c *Cluster) checkHome() error {
	if c.home != "" && c.home != c.Namespace {
		return fmt.Errorf("this cluster's Chandler belongs to namespace %s, not %s", c.home, c.Namespace)
	}
	return nil
}

// Check reports on everything that Chandler needs, and fails if something is wrong.
func (c *Cluster) Check(ctx context.Context) error {
	if err := c.checkHome(); err != nil {
		return err
	}
	return c.Examine(ctx).Print(c.out)
}

func (c *Cluster) say(format string, args ...any) { fmt.Fprintf(c.out, format+"\n", args...) }

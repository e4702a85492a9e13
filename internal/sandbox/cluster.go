package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/install"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/sandbox/flux"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/volumes"
)

// cluster is a sandbox whose API server is up.
type cluster struct {
	*sandbox
	*kube.Clients
}

func (s *sandbox) connect() (*cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfigOf(system))
	if err != nil {
		return nil, err
	}
	config.WarningHandler = rest.NoWarnings{}
	log.SetLogger(logr.Discard())
	clients, err := kube.NewClients(config)
	return &cluster{sandbox: s, Clients: clients}, err
}

// populate gives the cluster its nodes and storage, Flux's CRDs and Chandler's chart.
func (c *cluster) populate(ctx context.Context) error {
	fixtures := []client.Object{storageClass()}
	if c.Containers {
		fixtures = append(fixtures, apiServerEndpoint())
	} else {
		fixtures = append(fixtures, c.nodes()...)
	}
	if !c.Bare {
		fixtures = append(fixtures, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: systemNamespace}})
	}
	for _, object := range fixtures {
		if err := client.IgnoreAlreadyExists(c.Client.Create(ctx, object)); err != nil {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	objects, err := c.manifests()
	if err != nil {
		return err
	}
	for _, object := range objects {
		err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("chandler-sandbox"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if err := c.await(ctx, layout.APIServer, func() error { return c.crdAnswers(ctx, object) }); err != nil {
			return err
		}
	}
	for _, role := range []string{layout.Server, layout.Controller, layout.Backup} {
		if err := c.writeAccountKubeconfig(ctx, role); err != nil {
			return fmt.Errorf("making a token for %s: %w", role, err)
		}
	}
	return c.createBackupLocation(ctx)
}

// createBackupLocation leaves alone one that exists, which the user may have pointed at another store.
func (c *cluster) createBackupLocation(ctx context.Context) error {
	if !c.runs(layout.Backup) {
		return nil
	}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &chandlerv1.BackupLocation{
		ObjectMeta: metav1.ObjectMeta{Name: chandlerv1.DefaultBackupLocation},
		Spec:       chandlerv1.BackupLocationSpec{Volume: &chandlerv1.VolumeStore{Path: c.dir.Backups()}},
	}))
}

// manifests returns Flux's CRDs, and the chart without what would run Chandler in pods.
func (c *cluster) manifests() ([]*unstructured.Unstructured, error) {
	crds, err := flux.CRDs()
	if err != nil || c.Bare {
		return crds, err
	}
	chart, err := install.Render(systemNamespace, map[string]any{
		"appsGroup": c.AppsGroup,
		"external":  map[string]any{"host": "localhost", "serverPort": c.ports.number(c.front(layout.Server))},
	})
	return slices.Concat(crds, chart), err
}

// writeAccountKubeconfig lets a process act as the ServiceAccount that the chart gives it.
func (c *cluster) writeAccountKubeconfig(ctx context.Context, role string) error {
	if c.Bare {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "chandler-" + role}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialLifetime.Seconds()))}}
	if err := c.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	return c.writeKubeconfig(c.kubeconfigOf(role), systemNamespace, &clientcmdapi.AuthInfo{Token: token.Status.Token})
}

// nodes are large enough that no benchmark fills them, and spread over three zones.
func (c *cluster) nodes() []client.Object {
	size := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("100k"),
		corev1.ResourceMemory:           resource.MustParse("1Pi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Pi"),
		corev1.ResourcePods:             resource.MustParse("100k"),
	}
	var nodes []client.Object
	for i := range c.Nodes {
		name := fmt.Sprintf("node-%d", i+1)
		nodes = append(nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{ownership.SimulatedNodeAnnotation: "fake"}, Labels: map[string]string{
				corev1.LabelHostname:     name,
				corev1.LabelOSStable:     "linux",
				corev1.LabelArchStable:   "amd64",
				corev1.LabelTopologyZone: fmt.Sprintf("zone-%d", i%3+1),
			}},
			Status: corev1.NodeStatus{Capacity: size, Allocatable: size},
		})
	}
	return nodes
}

func storageClass() client.Object {
	return &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner:          volumes.Provisioner,
		AllowVolumeExpansion: new(true),
	}
}

// Package install puts Chandler's chart on a cluster, checks the result, and takes it off again.
package install

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/chandler-io/chandler/deploy"
	"github.com/chandler-io/chandler/internal/install/check"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

const (
	// DefaultNamespace is where Chandler runs unless it is told otherwise.
	DefaultNamespace = "chandler-system"
	// ReleaseName is the name of Chandler's own Helm release.
	ReleaseName = "chandler"
)

// Helm's marks on the objects of a release.
const (
	releaseAnnotation   = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

var helmLabel = labels.Set{"app.kubernetes.io/managed-by": "Helm"}

// Chart returns Chandler's chart.
func Chart() (*chart.Chart, error) {
	var files []*archive.BufferedFile
	err := fs.WalkDir(deploy.Chart, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := deploy.Chart.ReadFile(path)
		files = append(files, &archive.BufferedFile{Name: path, Data: content})
		return err
	})
	if err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

// Render returns the chart's objects in the order in which to apply them. It needs no cluster.
// They carry the marks that Helm would give them, so a later install takes them for its own.
func Render(namespace string, values map[string]any) ([]*unstructured.Unstructured, error) {
	loaded, err := Chart()
	if err != nil {
		return nil, err
	}
	install := action.NewInstall(action.NewConfiguration())
	install.ReleaseName, install.Namespace, install.DryRunStrategy = ReleaseName, namespace, action.DryRunClient
	if install.KubeVersion, err = common.ParseKubeVersion(check.OldestKubernetes); err != nil {
		return nil, err
	}
	release, err := install.Run(loaded, values)
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Read("chart", strings.NewReader(release.(*releasev1.Release).Manifest))
	if err != nil {
		return nil, err
	}
	objects := make([]*unstructured.Unstructured, len(docs))
	for i, doc := range docs {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON(doc.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", doc.Source, err)
		}
		objects[i].SetLabels(labels.Merge(objects[i].GetLabels(), helmLabel))
		objects[i].SetAnnotations(labels.Merge(objects[i].GetAnnotations(), labels.Set{releaseAnnotation: ReleaseName, namespaceAnnotation: namespace}))
	}
	return objects, nil
}

// find returns the rendered object of that kind and name, or nil.
func find(objects []*unstructured.Unstructured, kind, name string) *unstructured.Unstructured {
	for _, object := range objects {
		if object.GetKind() == kind && object.GetName() == name {
			return object
		}
	}
	return nil
}

// Export writes the namespace and the chart's objects as YAML.
func Export(w io.Writer, namespace string, values map[string]any) error {
	namespace = cmp.Or(namespace, DefaultNamespace)
	if err := checkNamespace(namespace); err != nil {
		return err
	}
	objects, err := Render(namespace, values)
	if err != nil {
		return err
	}
	printer := &printers.YAMLPrinter{}
	for _, object := range slices.Insert(objects, 0, homeNamespace(namespace, objects)) {
		if err := printer.PrintObj(object, w); err != nil {
			return err
		}
	}
	return nil
}

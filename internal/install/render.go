// Package install puts Chandler's chart on a cluster, checks the result, and takes it off again.
package install

import (
	"fmt"
	"io/fs"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/deploy"
	"github.com/chandler-io/chandler/internal/manifest"
)

const (
	// DefaultNamespace is where Chandler runs unless it is told otherwise.
	DefaultNamespace = "chandler-system"
	// ReleaseName is the name of Chandler's own Helm release.
	ReleaseName = "chandler"
	// oldestKubernetes is the oldest version that the tests run on.
	oldestKubernetes = "v1.34.0"
)

func loadChart() (*chart.Chart, error) {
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

// renderText is "helm template".
func renderText(namespace string, values map[string]any) (string, error) {
	loaded, err := loadChart()
	if err != nil {
		return "", err
	}
	install := action.NewInstall(action.NewConfiguration())
	install.ReleaseName, install.Namespace, install.DryRunStrategy = ReleaseName, namespace, action.DryRunClient
	if install.KubeVersion, err = common.ParseKubeVersion(oldestKubernetes); err != nil {
		return "", err
	}
	release, err := install.Run(loaded, values)
	if err != nil {
		return "", err
	}
	return release.(*releasev1.Release).Manifest, nil
}

// Render returns the chart's objects in the order in which to apply them. It needs no cluster.
func Render(namespace string, values map[string]any) ([]*unstructured.Unstructured, error) {
	text, err := renderText(namespace, values)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

func parse(text string) ([]*unstructured.Unstructured, error) {
	docs, err := manifest.Read("chart", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	objects := make([]*unstructured.Unstructured, len(docs))
	for i, doc := range docs {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON(doc.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", doc.Source, err)
		}
	}
	return objects, nil
}

package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
)

// oneKubeconfig turns a list of kubeconfig files into the single path that the library's delegated
// authentication and authorization take. An empty path means the pod's own account. Several files are
// merged into a private temporary one, so call cleanUp as soon as the path has been read.
func oneKubeconfig(files []string) (path string, cleanUp func(), err error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, err := os.Stat(file)
		return errors.Is(err, fs.ErrNotExist)
	})
	switch len(files) {
	case 0:
		return "", func() {}, nil
	case 1:
		return files[0], func() {}, nil
	}
	merged, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files}).Load()
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "chandler-kubeconfig-")
	if err != nil {
		return "", nil, fmt.Errorf("merging the files in KUBECONFIG: %w", err)
	}
	path, cleanUp = filepath.Join(dir, "kubeconfig"), func() { _ = os.RemoveAll(dir) }
	if err := clientcmd.WriteToFile(*merged, path); err != nil {
		cleanUp()
		return "", nil, fmt.Errorf("merging the files in KUBECONFIG: %w", err)
	}
	return path, cleanUp, nil
}

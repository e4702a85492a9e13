package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/userns"
	"github.com/chandler-io/chandler/internal/sandbox/volumes"
)

// Run runs the node of a sandbox until ctx ends, or until one of Services does. No container outlives it.
// adminKubeconfig is a path relative to dir.
func Run(ctx context.Context, dir layout.Dir, adminKubeconfig string) error {
	if !userns.Inside() {
		// The working directory is the one path that leads into the new namespaces whoever owns its parents.
		if err := os.Chdir(string(dir)); err != nil {
			return err
		}
		return userns.Rerun(ctx)
	}
	log.SetLogger(klog.Background())
	n, err := enter(ctx, adminKubeconfig)
	if err != nil {
		return err
	}
	defer n.lock.Close()
	if err := n.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// inside is the node as its first process sees it.
type inside struct {
	admin *clientcmdapi.Config
	// apiServer is kube-apiserver's address on the machine.
	apiServer string
	services  []service
	// lock is held by the first process of a node. The kernel kills its others right after that one has ended.
	lock *os.File
}

// enter opens the user's private files, gives up the right to do so, and sets up the namespaces.
func enter(ctx context.Context, adminKubeconfig string) (n inside, err error) {
	const dir = layout.Dir(".")
	if n.admin, err = clientcmd.LoadFromFile(adminKubeconfig); err != nil {
		return n, err
	}
	for _, cluster := range n.admin.Clusters {
		n.apiServer = strings.TrimPrefix(cluster.Server, "https://")
	}
	for _, name := range Services {
		args, argsErr := dir.Args(name)
		file, fileErr := os.OpenFile(dir.Log(name), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err := errors.Join(argsErr, fileErr); err != nil {
			return n, err
		}
		n.services = append(n.services, service{name: name, extraArgs: args, log: file})
	}
	if n.lock, err = process.Lock(ctx, filepath.Join(directory(dir), lockFile), nil); err != nil {
		return n, err
	}
	if err := errors.Join(os.Chdir(directory(dir)), userns.BecomeRoot()); err != nil {
		return n, err
	}
	syscall.Umask(0o022)
	if err := setUpMounts(); err != nil {
		return n, err
	}
	if err := setUpNetwork(); err != nil {
		return n, fmt.Errorf("setting up the network: %w", err)
	}
	return n, writeConfig(n.admin)
}

func (n inside) run(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := openDoors(ctx, n.apiServer, health(api)); err != nil {
		return err
	}
	processes := newChildren()
	defer processes.stop()
	containerd, rest := n.services[0], n.services[1:]
	if err := processes.start(containerd); err != nil {
		return err
	}
	if err := processes.tend(ctx, mayStartPods(ctx, api)); err != nil {
		return err
	}
	for _, s := range rest {
		if err := processes.start(s); err != nil {
			return err
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(volumes.Run(ctx, config, Name, volumeDir)) }()
	if err := processes.tend(ctx, nil); ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("providing volumes: %w", context.Cause(ctx))
}

// mayStartPods returns a channel that is closed once the images are loaded, the API answers, and no pod is said to be ready.
func mayStartPods(ctx context.Context, api kubernetes.Interface) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := os.Stat(filepath.Join(home, loadedFile))
			return err == nil && api.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil, nil
		})
		if err != nil {
			return
		}
		// What refuses this may be a webhook in one of those very pods, so it must not hold up the kubelet.
		if err := markPodsNotReady(ctx, api); err != nil {
			klog.ErrorS(err, "Pods may be shown as ready until the kubelet has looked at them")
		}
		close(done)
	}()
	return done
}

// RemoveData removes what a stopped node has written, much of which belongs to IDs that only its own root can touch.
// For an ordinary user it runs this program again, which must then call it again and nothing else.
func RemoveData(ctx context.Context, dir layout.Dir) error {
	path := directory(dir)
	if userns.Inside() {
		return errors.Join(userns.BecomeRoot(), removeAll(path))
	}
	lock, err := process.Lock(ctx, filepath.Join(path, lockFile), nil)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if os.Geteuid() == 0 {
		return removeAll(path)
	}
	return userns.Rerun(ctx)
}

// removeAll tries again where the containers of a node that was just killed have written a last file.
func removeAll(path string) error {
	return retry.OnError(retry.DefaultBackoff, func(err error) bool { return errors.Is(err, syscall.ENOTEMPTY) }, func() error { return os.RemoveAll(path) })
}

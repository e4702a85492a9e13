package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
)

// Limits, well above what one machine simulates usefully.
const (
	maxNodes    = 1000
	maxReplicas = 9
)

// optional lists the components that can be left out.
var optional = []string{
	layout.ControllerManager, layout.Scheduler, layout.KWOK, layout.VictoriaMetrics,
	layout.Flux, layout.Server, layout.Controller, layout.Backup, layout.Console,
}

// Options configures a sandbox.
type Options struct {
	// Dir holds the sandbox's state.
	Dir string
	// Without names components to leave out.
	Without []string
	// Args holds extra flags, each as COMPONENT=FLAG.
	Args []string
	// FluxBin is a directory with Flux's own controllers, to run in place of the stand-in.
	FluxBin string
	// KubeBin is a directory with Kubernetes' programs, to run in place of the pinned ones.
	KubeBin string
	// AppsGroup is the API group of application kinds.
	AppsGroup string
	// Containers runs one real node in place of simulated ones.
	Containers bool
	// Images are paths of images to load onto that node: archives, OCI layouts, or directories of those.
	Images []string
	// Offline leaves out the uplink through which that node pulls images.
	Offline bool
	// Nodes is the number of simulated nodes.
	Nodes int
	// Replicas is the number of servers, and of controllers.
	Replicas int
	// Bare leaves out Chandler and its chart, to make a cluster to install it in.
	Bare bool
	// Demo fills the sandbox with tenants, applications and past usage.
	Demo bool
	// Out takes what the user should do next, and Progress everything before and after.
	Out, Progress io.Writer
}

func (o *Options) runs(component string) bool { return !slices.Contains(o.Without, component) }

// complete checks the options and makes their paths absolute.
func (o *Options) complete() error {
	if o.Bare {
		o.Without = append(o.Without, layout.Server, layout.Controller, layout.Backup, layout.Console)
	}
	for _, name := range o.Without {
		if !slices.Contains(optional, name) {
			return fmt.Errorf("--without: cannot leave out %q; choose among %s", name, strings.Join(optional, ", "))
		}
	}
	switch {
	case o.Dir == "":
		return errors.New("--dir: must not be empty")
	case o.Nodes < 1 || o.Nodes > maxNodes:
		return fmt.Errorf("--nodes: must be between 1 and %d", maxNodes)
	case o.Replicas < 1 || o.Replicas > maxReplicas:
		return fmt.Errorf("--replicas: must be between 1 and %d", maxReplicas)
	case o.Demo && slices.ContainsFunc(o.Without, func(name string) bool { return name != layout.Console && name != layout.Backup }):
		return errors.New("--demo: needs every component but the console and backup")
	}
	for _, path := range []*string{&o.Dir, &o.FluxBin, &o.KubeBin} {
		if *path == "" {
			continue
		}
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return errors.Join(
		o.completeContainers(),
		holdsPrograms("--flux-bin", o.FluxBin, "helm-controller", layout.SourceController),
		holdsPrograms("--kube-bin", o.KubeBin, layout.APIServer),
	)
}

// completeContainers checks the options of the real node and the machine under it, and lists each image in Images.
func (o *Options) completeContainers() error {
	switch {
	case !o.Containers && (o.Offline || len(o.Images) > 0):
		return errors.New("--images and --offline need --containers")
	case !o.Containers:
		return nil
	case o.Demo:
		return errors.New("--demo: its applications need more room than a real node has; leave out --containers")
	}
	var images []string
	for _, path := range o.Images {
		found, err := node.FindImages(path)
		if err != nil {
			return fmt.Errorf("--images: %w", err)
		}
		images = append(images, found...)
	}
	o.Images = images
	return node.Check(o.Dir)
}

func holdsPrograms(flag, dir string, names ...string) error {
	for _, name := range names {
		if dir != "" && !hasProgram(dir, name) {
			return fmt.Errorf("%s: %s has no program %s", flag, dir, name)
		}
	}
	return nil
}

func hasProgram(dir, name string) bool {
	_, err := exec.LookPath(filepath.Join(dir, name))
	return err == nil
}

// extraArgs sorts Args by component. Flags for "server" or "controller" reach every replica.
func (o *Options) extraArgs(components []*component) (map[string][]string, error) {
	args := map[string][]string{}
	for _, arg := range o.Args {
		name, flag, _ := strings.Cut(arg, "=")
		known := !o.runs(name)
		if o.Containers && slices.Contains(node.Services, name) {
			args[name], known = append(args[name], flag), true
		}
		for _, c := range components {
			if c.name == name || c.role == name {
				args[c.name], known = append(args[c.name], flag), true
			}
		}
		if !known || flag == "" {
			return nil, fmt.Errorf("--arg %s: want a component and a flag, as in kube-apiserver=--v=4", arg)
		}
	}
	return args, nil
}

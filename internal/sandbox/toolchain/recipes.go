package toolchain

import (
	"embed"
	"errors"
)

// pins holds a go.mod and a go.sum for each set of programs. Under those names they would be
// modules of their own, which are neither embedded nor part of this module's download.
//
//go:embed pins
var pins embed.FS

//go:embed pause/main.go
var pauseMain string

//go:embed pins/network.main
var coreDNSMain string

// Kubernetes reports v0.0.0 unless the linker gives it a version, and kubectl and Helm refuse that.
const kubernetesFlags = "-X k8s.io/component-base/version.gitVersion=v1.37.2" +
	" -X k8s.io/component-base/version.gitMajor=1 -X k8s.io/component-base/version.gitMinor=37"

// The node uses the overlay snapshotter alone, and the others need C headers.
const containerdTags = "no_aufs,no_btrfs,no_devmapper,no_zfs,no_tracing"

const victoriaMetrics = "github.com/VictoriaMetrics/VictoriaMetrics/app/victoria-metrics"

// recipe says how to build one program.
type recipe struct {
	// pins names a pair of files in pins/. It is empty for a program that needs the standard library alone.
	pins string
	// The program is either the package pkg or the source text in main.
	pkg, main     string
	ldflags, tags string
	// static is for a program that goes into an image without a C library.
	static bool
}

var recipes = map[string]recipe{
	"etcd":                    {pins: "kubernetes", pkg: "go.etcd.io/etcd/server/v3"},
	"kube-apiserver":          kubernetes("kube-apiserver"),
	"kube-controller-manager": kubernetes("kube-controller-manager"),
	"kube-scheduler":          kubernetes("kube-scheduler"),
	"kubectl":                 kubernetes("kubectl"),
	"kwok":                    {pins: "kubernetes", pkg: "sigs.k8s.io/kwok/cmd/kwok"},
	"victoria-metrics":        {pins: "victoria-metrics", pkg: victoriaMetrics},
	"victoria-metrics-static": {pins: "victoria-metrics", pkg: victoriaMetrics, static: true},

	// The real node.
	"kubelet":                 kubernetes("kubelet"),
	"kube-proxy":              kubernetes("kube-proxy"),
	"containerd":              containerd("containerd"),
	"containerd-shim-runc-v2": containerd("containerd-shim-runc-v2"),
	"ctr":                     containerd("ctr"),
	"coredns":                 {pins: "network", main: coreDNSMain},
	"ptp":                     cniPlugin("main/ptp"),
	"loopback":                cniPlugin("main/loopback"),
	"host-local":              cniPlugin("ipam/host-local"),
	"pause":                   {main: pauseMain, static: true},
}

func kubernetes(name string) recipe {
	return recipe{pins: "kubernetes", pkg: "k8s.io/kubernetes/cmd/" + name, ldflags: kubernetesFlags}
}

func containerd(name string) recipe {
	return recipe{pins: "containerd", pkg: "github.com/containerd/containerd/cmd/" + name, tags: containerdTags}
}

func cniPlugin(path string) recipe {
	return recipe{pins: "network", pkg: "github.com/containernetworking/plugins/plugins/" + path}
}

// module returns the files of the module in which the program is built, by name.
func (r recipe) module() (map[string]string, error) {
	files := map[string]string{"go.mod": "module program\n\ngo 1.26.0\n"}
	if r.main != "" {
		files["main.go"] = r.main
	}
	if r.pins == "" {
		return files, nil
	}
	mod, modErr := pins.ReadFile("pins/" + r.pins + ".mod")
	sum, sumErr := pins.ReadFile("pins/" + r.pins + ".sum")
	files["go.mod"], files["go.sum"] = string(mod), string(sum)
	return files, errors.Join(modErr, sumErr)
}

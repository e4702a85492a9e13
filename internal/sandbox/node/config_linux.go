package node

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// Paths and addresses as the node's own programs see them. The files in etc/ repeat the paths.
const (
	home       = "/run/node"
	configDir  = "/run/config"
	kubeconfig = configDir + "/kubeconfig"
	volumeDir  = "/var/lib/volumes"
	// pullProxy is where containerd finds the way out.
	pullProxy = "127.0.0.1:3128"
)

//go:embed etc
var templates embed.FS

var arguments = map[string][]string{
	layout.Containerd: {"--config=" + configDir + "/containerd.toml"},
	layout.Kubelet:    {"--config=" + configDir + "/kubelet.yaml", "--kubeconfig=" + kubeconfig, "--node-ip=" + Address},
	layout.KubeProxy:  {"--config=" + configDir + "/kube-proxy.yaml"},
	layout.CoreDNS:    {"-conf=" + configDir + "/Corefile"},
}

// environment returns all the variables that one of Services gets.
func environment(service string) []string {
	env := []string{"PATH=" + filepath.Join(home, binDir) + ":" + systemPath}
	if service == layout.Containerd {
		env = append(env, "HTTP_PROXY=http://"+pullProxy, "HTTPS_PROXY=http://"+pullProxy, "NO_PROXY="+Address)
	}
	return env
}

// writeConfig fills configDir. admin is a kubeconfig that holds its keys itself, and is pointed at the node's own port.
func writeConfig(admin *clientcmdapi.Config) error {
	facts := struct{ Address, Domain, PodRange, PauseImage string }{Address, domain, PodRange, pauseImage}
	err := fs.WalkDir(templates, "etc", func(path string, entry fs.DirEntry, err error) error {
		target := configDir + strings.TrimPrefix(path, "etc")
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.Mkdir(target, 0o700))
		}
		var text bytes.Buffer
		if err := template.Must(template.ParseFS(templates, path)).Execute(&text, facts); err != nil {
			return err
		}
		return os.WriteFile(target, text.Bytes(), 0o644)
	})
	for _, cluster := range admin.Clusters {
		cluster.Server = fmt.Sprintf("https://127.0.0.1:%d", APIPort)
		err = errors.Join(err, os.WriteFile(configDir+"/ca.crt", cluster.CertificateAuthorityData, 0o644))
	}
	return errors.Join(err, clientcmd.WriteToFile(*admin, kubeconfig))
}

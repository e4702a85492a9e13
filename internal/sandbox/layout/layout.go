// Package layout names the components of a sandbox and the files in its directory.
// Those files are the whole interface between a running sandbox and whoever drives it.
package layout

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The components.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	KWOK              = "kwok"
	VictoriaMetrics   = "victoria-metrics"
	Flux              = "flux"
	Server            = "server"
	Controller        = "controller"
	Console           = "console"
	Backup            = "backup"
	// SourceController runs only beside Flux's own helm-controller, which takes the name Flux.
	SourceController = "source-controller"
	// Node is the real node, which runs in place of KWOK.
	Node = "node"
)

// The programs inside the real node. Each has a log and extra flags of its own, and ends with the node.
const (
	Containerd = "containerd"
	Kubelet    = "kubelet"
	KubeProxy  = "kube-proxy"
	CoreDNS    = "coredns"
)

// Proxy names the endpoint of the HTTP proxy that leads into the real node's network.
const Proxy = "proxy"

// ReadyLine is the line that a sandbox prints once it can be used.
const ReadyLine = "sandbox ready"

// Dir is the directory of a sandbox.
type Dir string

// Path returns the path of a file below the directory.
func (d Dir) Path(elem ...string) string { return filepath.Join(string(d), filepath.Join(elem...)) }

// LockFile is locked for as long as any process of the sandbox runs.
func (d Dir) LockFile() string { return d.Path("sandbox.lock") }

// Kubeconfig is the administrator's kubeconfig.
func (d Dir) Kubeconfig() string { return d.Path("kubeconfig") }

// Bin is a program for the user: kubectl or chandler.
func (d Dir) Bin(name string) string { return d.Path("bin", name) }

// ConsoleURL holds a link that signs in to the console.
func (d Dir) ConsoleURL() string { return d.Path("console-url") }

// Log holds a component's output.
func (d Dir) Log(component string) string { return d.Path("logs", component+".log") }

// PIDFile holds the process id of a component while it runs.
func (d Dir) PIDFile(component string) string { return d.Path("run", component+".pid") }

// HoldFile keeps a component from being restarted while it exists.
func (d Dir) HoldFile(component string) string { return d.Path("run", component+".hold") }

// ArgsFile holds extra flags for a component, one to a line. It is read at each start.
func (d Dir) ArgsFile(component string) string { return d.Path("run", component+".args") }

// EndpointsFile holds the Endpoints as JSON.
func (d Dir) EndpointsFile() string { return d.Path("run", "endpoints.json") }

// Registries holds containerd's settings for registries, as HOST/hosts.toml.
func (d Dir) Registries() string { return d.Path("data", Node, "registries") }

// Backups is the store of the default BackupLocation.
func (d Dir) Backups() string { return d.Path("data", "backups") }

// PID returns the process id of a running component.
func (d Dir) PID(component string) (int, error) {
	text, err := os.ReadFile(d.PIDFile(component))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// Args returns a component's extra flags.
func (d Dir) Args(component string) ([]string, error) {
	text, err := os.ReadFile(d.ArgsFile(component))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

// SetArgs replaces a component's extra flags.
func (d Dir) SetArgs(component string, args []string) error {
	return WriteFile(d.ArgsFile(component), []byte(strings.Join(args, "\n")))
}

// LogTail returns the last lines of a component's log.
func (d Dir) LogTail(component string, lines int) string {
	file, err := os.Open(d.Log(component))
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	return Tail(file, lines)
}

// Tail returns the last lines of a file.
func Tail(file *os.File, lines int) string {
	const window = 32 << 10
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-window), window))
	all := bytes.Split(bytes.TrimSpace(text), []byte("\n"))
	return string(bytes.Join(all[max(0, len(all)-lines):], []byte("\n")))
}

// WriteFile replaces a private file so that no reader sees it half written.
func WriteFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// WriteJSON is WriteFile for a value.
func WriteJSON(path string, v any) error {
	content, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(content, '\n'))
}

// ReadJSON fills v from a file.
func ReadJSON(path string, v any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

package check

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// split spreads a kubeconfig over two files, neither of which is enough, and returns a KUBECONFIG that
// lists them after one that does not exist.
func split(t *testing.T, path string) string {
	t.Helper()
	whole, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	must(t, err)
	dir := t.TempDir()
	files := []string{filepath.Join(dir, "absent"), filepath.Join(dir, "clusters"), filepath.Join(dir, "users")}
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{Clusters: whole.Clusters, Contexts: whole.Contexts}, files[1]))
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{AuthInfos: whole.AuthInfos, CurrentContext: whole.CurrentContext}, files[2]))
	return "KUBECONFIG=" + strings.Join(files, string(filepath.ListSeparator))
}

// background runs a command until the end of the test, and returns the file that takes its output.
func background(t *testing.T, command testenv.Cmd) string {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must(t, err)
	cmd := command.Exec(t.Context())
	cmd.Stdout, cmd.Stderr = output, output
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Wait(), output.Close() // it has been killed
		if text, _ := os.ReadFile(output.Name()); t.Failed() {
			t.Logf("%s:\n%.4000s", command, text)
		}
	})
	return output.Name()
}

func TestTheProcessesFindTheClusterAsKubectlDoes(t *testing.T) {
	server, err := url.Parse(env.URL("server"))
	must(t, err)
	own := func(process string) string { return filepath.Join(env.Dir, "config", process+".kubeconfig") }
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, ".kube"), 0o700))
	must(t, os.Symlink(own("server"), filepath.Join(home, ".kube", "config")))

	for name, variables := range map[string][]string{
		"the server, from a list":         {split(t, own("server"))},
		"the server, from ~/.kube/config": {"KUBECONFIG=", "HOME=" + home},
	} {
		t.Run(name, func(t *testing.T) {
			env.Stop(t, "server")
			temporary := t.TempDir()
			background(t, env.ChandlerCmd("server", "--secure-port="+server.Port()).Env(variables...).Env("TMPDIR="+temporary))
			// Authorization is delegated for a user outside system:masters.
			await(t, env.KubectlCmd("get", "postgres", "--as=system:serviceaccount:chandler-system:chandler-controller"), 0)
			if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
	t.Run("the controller, from a list", func(t *testing.T) {
		env.Stop(t, "controller")
		background(t, env.ChandlerCmd("controller", "--leader-elect=false", "--server-port="+server.Port(), "--seed-catalog=false",
			"--usage-store="+env.URL("victoria-metrics")).Env(split(t, own("controller"))))
		def := kinds.New(t, "Listed", "")
		remove(t, "applicationdefinition/"+def.Name)
		kinds.Define(t, env, def)
	})
}

func TestCommandsTakeAListInKUBECONFIG(t *testing.T) {
	list, ns := split(t, env.Kubeconfig), env.Namespace(t)
	order(ns, "db").OK(t)
	await(t, env.ChandlerCmd("check").Env(list), 0, "definition(s) are served")
	await(t, env.ChandlerCmd("usage").Env(list), 0)
	await(t, env.ChandlerCmd("credentials", "-n", ns, "postgres/db").Env(list), 0, "password")
	await(t, env.ChandlerCmd("migrate", "postgreses.apps.cozystack.io", "--dry-run").Env(list), 0)
	await(t, env.ChandlerCmd("lint", "examples/upgrade/1-v1beta1.yaml", "--live").Env(list), 0)
	// These two must find the install in order to refuse.
	for _, command := range []string{"install", "uninstall"} {
		wantText(t, env.ChandlerCmd(command, "-n", "elsewhere").Env(list).Fails(t), "belongs to namespace chandler-system")
	}
	output := background(t, env.ChandlerCmd("console").Env(list))
	testenv.Eventually(t, func() error {
		text, err := os.ReadFile(output)
		must(t, err)
		return testenv.Lacking(string(text), "Console: http://")
	})
}

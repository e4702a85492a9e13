package install

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestTheStoresPasswordLasts(t *testing.T) {
	t.Parallel()
	env := bare(t)
	install := func(values string) testenv.Cmd {
		return env.ChandlerCmd("install", "--wait=false", "--set=billing.dedicated.enabled=true", "--set="+values)
	}
	password := func() string { return field(t, env, "{.data.password}", "secret/chandler-usage-password") }
	install("server.replicas=1").OK(t)
	first := password()
	if len(first) < 32 {
		t.Fatalf("the password is %q", first)
	}
	install("server.replicas=2").OK(t)
	wantEqual(t, "the password after an upgrade", password(), first)
	env.Chandler(t, "uninstall")
	install("server.replicas=1").OK(t)
	wantEqual(t, "the password after a reinstall", password(), first)

	own := install("billing.dedicated.passwordSecret=mine")
	wantText(t, own.Fails(t), "billing.dedicated.passwordSecret", "needs a Secret mine")
	for _, unusable := range []string{`{other: a}`, `{password: ""}`, `{password: "a "}`} {
		env.Apply(t, home, `{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: `+unusable+`}`)
		wantText(t, own.Fails(t), "billing.dedicated.passwordSecret")
	}
	env.Apply(t, home, `{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {password: "two words\n"}}`)
	own.OK(t)
	wantEqual(t, "the Secrets that are mounted", field(t, env, `{..volumes[?(@.name=="usage-password")].secret.secretName}`, "deployments,statefulsets"), "mine mine mine")
}

func TestAnExportWithOnesOwnSecretsIsStable(t *testing.T) {
	t.Parallel()
	export := chandler(t, "install", "--export", "--set=console.sessionKeySecret=a,billing.dedicated.enabled=true")
	if first, second := export.OK(t), export.OK(t); first == second {
		t.Error("two exports have the same password")
	}
	export = chandler(t, "install", "--export", "--set=console.sessionKeySecret=a,billing.dedicated.enabled=true,billing.dedicated.passwordSecret=b")
	if first, second := export.OK(t), export.OK(t); first != second {
		t.Error("two exports differ")
	}
}

// localStore is the real VictoriaMetrics with the chart's arguments, files and client configuration.
// Its paths lead to a temporary directory, and its address to loopback.
type localStore struct {
	program, address, data string
	args                   []string
	// config is the flag for Chandler's processes.
	config  string
	group   *process.Group
	running *exec.Cmd
}

func newLocalStore(t *testing.T, host string) *localStore {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		t.Skipf("this machine has no address %s: %v", host, err)
	}
	must(t, listener.Close())
	s := &localStore{address: listener.Addr().String(), data: t.TempDir()}
	s.group, err = process.NewGroup()
	must(t, err)
	t.Cleanup(func() {
		s.stop()
		s.group.Close()
	})
	s.program, err = (&toolchain.Builder{Group: s.group, Progress: io.Discard}).Program(t.Context(), "victoria-metrics")
	must(t, err)

	export := chandler(t, "install", "--export", "--set=billing.dedicated.enabled=true,billing.dedicated.replicas=1").OK(t)
	pod := objectOf[appsv1.StatefulSet](t, export, "StatefulSet", "chandler-usage").Spec.Template.Spec
	secret, mount, files := pod.Volumes[0].Secret, pod.Containers[0].VolumeMounts[1], t.TempDir()
	password := objectOf[corev1.Secret](t, export, "Secret", secret.SecretName).Data[secret.Items[0].Key]
	must(t, os.WriteFile(filepath.Join(files, secret.Items[0].Path), password, 0o600))
	local := strings.NewReplacer(mount.MountPath, files, "=/data", "="+s.data, "chandler-usage-0.chandler-usage."+home+".svc:8428", s.address)
	for _, arg := range pod.Containers[0].Args {
		s.args = append(s.args, local.Replace(arg))
	}
	for name, content := range objectOf[corev1.Secret](t, export, "Secret", "chandler-usage-stores").Data {
		must(t, os.WriteFile(filepath.Join(files, name), []byte(local.Replace(string(content))), 0o600))
		s.config = "--usage-store-config=" + filepath.Join(files, name)
	}
	return s
}

// restart returns once the readiness probe, which has no password, would pass.
func (s *localStore) restart(t *testing.T, args ...string) {
	t.Helper()
	s.stop()
	s.running = exec.Command(s.program, append([]string{"-httpListenAddr=" + s.address, "-memory.allowedBytes=128MiB", "-loggerLevel=ERROR"}, args...)...)
	s.running.Stderr = os.Stderr
	must(t, s.group.Start(s.running))
	testenv.Eventually(t, func() error {
		_, err := metered.Get("http://" + s.address + "/health")
		return err
	})
}

func (s *localStore) stop() {
	if s.running != nil && s.running.Process != nil {
		_, _ = s.running.Process.Signal(syscall.SIGTERM), s.running.Wait() // it may have ended already
	}
}

func TestAStoreListensOnIPv6AndWantsThePassword(t *testing.T) {
	t.Parallel()
	store := newLocalStore(t, "::1")
	store.restart(t, store.args...)
	for _, path := range []string{"/api/v1/import", "/api/v1/export", "/api/v1/admin/tsdb/delete_series", "/snapshot/list", "/metrics"} {
		response, err := http.Post("http://"+store.address+path, "text/plain", http.NoBody)
		must(t, err)
		must(t, response.Body.Close())
		wantEqual(t, path, response.Status, "401 Unauthorized")
	}
}

// The worst order of an upgrade: the store wants its password while the controller has none yet.
func TestNoUsageIsLostWhileThePasswordArrives(t *testing.T) {
	t.Parallel()
	store := newLocalStore(t, "127.0.0.1")
	store.restart(t, "-storageDataPath="+store.data, "-retentionPeriod=5y", "-denyQueriesOutsideRetention")
	open := []string{"--usage-store=http://" + store.address}
	env := testenv.Start(t, testenv.Options{Without: []string{"console", "victoria-metrics"}, Args: map[string][]string{"server": open, "controller": open}})
	tenant := metered.Tenant(t, env)
	// use runs a pod for at least a second.
	use := func(name string) {
		pod := metered.Pod(tenant, name, "1")
		metered.Create(t, env, pod)
		start := metered.Workload(t, env, tenant, "pod-"+name, func(w *cozyv1.Workload) bool { return w.Status.Segment != nil }).Status.Segment.Start
		metered.Complete(t, env, time.Unix(start+1, 0))
		must(t, env.Client.Delete(t.Context(), pod))
		metered.Gone(t, env, pod)
	}
	awaitEmptyOutbox := func() {
		testenv.Eventually(t, func() error {
			if batches := metered.Outbox(t, env); len(batches) > 0 {
				return fmt.Errorf("%d batches are waiting", len(batches))
			}
			return nil
		})
	}

	begin := time.Now()
	use("before")
	metered.Complete(t, env, time.Now())
	awaitEmptyOutbox()
	store.restart(t, store.args...)
	use("during")
	end := time.Now().Add(time.Second)
	metered.Complete(t, env, end)
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return strings.Contains(s.Stores[0].Error, "401") })
	if len(metered.Outbox(t, env)) == 0 {
		t.Fatal("the outbox is empty, and the store has taken nothing")
	}

	env.Restart(t, "controller", store.config)
	env.Restart(t, "server", store.config)
	awaitEmptyOutbox()
	ledger := metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool {
		return s.Stores[0].Error == "" && s.Stores[0].RetentionDays == 5*365
	})
	if len(ledger.Status.Absences) > 0 {
		t.Errorf("the store counts as another: %+v", ledger.Status.Absences)
	}
	testenv.Eventually(t, func() error {
		answer, err := usageclient.Report(t.Context(), env.Config, billingv1.Query{Tenant: tenant, StartTimestamp: billingv1.NewTime(begin), EndTimestamp: billingv1.NewTime(end)})
		if err != nil {
			return err
		}
		if got := answer.Report.Consumers; len(got) != 2 {
			return fmt.Errorf("want the pods from before and during the upgrade, got %+v", got)
		}
		return nil
	})
}

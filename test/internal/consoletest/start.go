package consoletest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// Background runs a program until the test ends, and returns the path of its log.
func Background(t testing.TB, command testenv.Cmd) (logPath string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd := command.Exec(t.Context())
	cmd.Stdout, cmd.Stderr = log, log
	group, err := process.NewGroup() // which ends it even if the tests are killed
	must(t, err)
	t.Cleanup(group.Close)
	must(t, group.Start(cmd))
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	return log.Name()
}

// Start runs another console, and returns the address that it announces and the path of its log.
func Start(t testing.TB, env *testenv.Env, args ...string) (address, logPath string) {
	t.Helper()
	logPath = Background(t, env.ChandlerCmd(append([]string{"console"}, args...)...))
	testenv.Eventually(t, func() error {
		said, _ := os.ReadFile(logPath)
		match := regexp.MustCompile(`Console: (\S+)\n`).FindSubmatch(said)
		if match == nil {
			return fmt.Errorf("the console has not started: %s", said)
		}
		address = string(match[1])
		return nil
	})
	return address, logPath
}

// StartShared runs a console as the chart does, under its own account.
func StartShared(t testing.TB, env *testenv.Env, args ...string) (address, logPath string) {
	t.Helper()
	config, err := clientcmd.LoadFromFile(env.Kubeconfig)
	must(t, err)
	for _, info := range config.AuthInfos {
		info.ClientCertificate, info.ClientCertificateData, info.ClientKey, info.ClientKeyData = "", nil, "", nil
		info.Token = env.Token(t, "chandler-system", "chandler-console")
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	return Start(t, env, append(args, "--auth=token", "--kubeconfig="+path)...)
}

// Member returns the token of a new user who has one of the tenant roles in these namespaces, once that holds.
func Member(t testing.TB, env *testenv.Env, role string, namespaces ...string) string {
	t.Helper()
	home := env.Namespace(t)
	for _, namespace := range namespaces {
		env.Apply(t, namespace, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-%[2]s}
subjects: [{kind: ServiceAccount, namespace: %[1]s, name: user}]`, home, role))
		awaitRole(t, env, "system:serviceaccount:"+home+":user", "chandler-"+role, namespace)
	}
	return env.Token(t, home, "user")
}

// awaitRole waits until kube-apiserver, which authorizes from a cache, gives a user all the rights of a ClusterRole.
func awaitRole(t testing.TB, env *testenv.Env, user, name, namespace string) {
	t.Helper()
	asUser := env.ClientFor(t, env.As(user))
	testenv.Eventually(t, func() error {
		var role rbacv1.ClusterRole
		must(t, env.Client.Get(t.Context(), client.ObjectKey{Name: name}, &role))
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
		if err := asUser.Create(t.Context(), review); err != nil {
			return err
		}
		var held []rbacv1.PolicyRule
		for _, rule := range review.Status.ResourceRules {
			held = append(held, rbacv1.PolicyRule{Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames})
		}
		if covered, lacking := validation.Covers(held, role.Rules); !covered {
			return fmt.Errorf("in %s, %s lacks %v", namespace, user, lacking)
		}
		return nil
	})
}

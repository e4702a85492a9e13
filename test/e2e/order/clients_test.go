package order

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestAListInPagesIsOneSnapshot(t *testing.T) {
	t.Parallel()
	c, err := kube.NewClient(env.Config)
	kinds.Check(t, err)
	namespace := env.Namespace(t)
	create := func(name string) *corev1.Secret {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: map[string]string{"key": name}}
		kinds.Check(t, c.Create(t.Context(), secret))
		return secret
	}
	want := []string{"a", "b", "c", "d", "e"}
	for _, name := range want {
		manager := create(name).ManagedFields[0].Manager
		if !strings.HasPrefix(rest.DefaultKubernetesUserAgent(), manager+"/") {
			t.Errorf("the field manager is %q, and not the program's name", manager)
		}
	}

	var got []string
	version, err := kube.List(t.Context(), c, &corev1.SecretList{}, func(secret *corev1.Secret) {
		got = append(got, secret.Name)
		create("late-" + secret.Name)
	}, client.InNamespace(namespace), client.Limit(2))
	if err != nil || version == "" || !slices.Equal(got, want) {
		t.Errorf("listed %v at version %q, want %v: %v", got, version, want, err)
	}

	got = nil
	then := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchExact}}
	_, err = kube.List(t.Context(), c, &corev1.SecretList{}, func(secret *corev1.Secret) { got = append(got, secret.Name) },
		then, client.InNamespace(namespace), client.Limit(2))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("listed %v as of version %s, want %v: %v", got, version, want, err)
	}
}

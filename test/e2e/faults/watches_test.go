package faults

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var releaseWatches = regexp.MustCompile(`(?m)^apiserver_longrunning_requests\{.*resource="helmreleases".*verb="WATCH".*\} (\d+)$`)

func countReleaseWatches(t *testing.T) (total int) {
	for _, match := range releaseWatches.FindAllStringSubmatch(env.Kubectl(t, "get", "--raw", "/metrics"), -1) {
		n, _ := strconv.Atoi(match[1])
		total += n
	}
	return total
}

func TestOneReleaseWatchForEachReplica(t *testing.T) {
	for _, kind := range []string{"Left", "Right"} {
		def := kinds.New(t, kind, "")
		kinds.Define(t, env, def)
		for i := range 20 {
			w, err := kinds.Resource(env, def).Namespace(fmt.Sprint("ns", i)).Watch(t.Context(), metav1.ListOptions{})
			kinds.Check(t, err)
			defer w.Stop()
		}
	}
	// With the other readers of releases stopped, the servers' watches are all that is left.
	for _, other := range []string{"controller", "controller-2", "kube-controller-manager"} {
		env.Stop(t, other)
	}
	testenv.Eventually(t, func() error {
		if n := countReleaseWatches(t); n != len(servers) {
			return fmt.Errorf("%d watches of HelmReleases, want %d", n, len(servers))
		}
		return nil
	})
}

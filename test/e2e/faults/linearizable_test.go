// Package faults tests application kinds while processes are killed and certificates change, with two
// replicas of the server.
package faults

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{
		Replicas: 2, Without: []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"},
	}))
}

const (
	writers, registers = 50, 25
	// fillers take the namespace past the size from which on lists write to the marker.
	fillers = 50
	// between is how many acknowledged writes separate two faults.
	between = 100
)

// An access is a read of a register, a write, or a write that holds only if the register is as expected.
type access struct {
	register      int
	write, swap   bool
	value, expect int64
}

type outcome struct {
	value int64
	// refused marks a swap that found another value, and unknown a write that may or may not have happened.
	refused, unknown bool
}

var registerModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, registers)
		for _, op := range history {
			register := op.Input.(access).register
			parts[register] = append(parts[register], op)
		}
		return parts
	},
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		held, in, out := state.(int64), input.(access), output.(outcome)
		switch {
		case !in.write:
			return out.value == held, held
		case in.swap && in.expect != held:
			return out.refused || out.unknown, held
		}
		return !out.refused, in.value
	},
}

// recorder runs accesses and keeps their history.
type recorder struct {
	apps         dynamic.ResourceInterface
	began        time.Time
	lastValue    atomic.Int64
	acknowledged atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
}

func (r *recorder) now() int64 { return int64(time.Since(r.began)) }

func (r *recorder) record(call int64, in access, out outcome) {
	op := porcupine.Operation{Input: in, Output: out, Call: call, Return: r.now()}
	if out.unknown {
		op.Return = math.MaxInt64
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, op)
}

func name(register int) string { return fmt.Sprint("r", register) }

func valueOf(app *unstructured.Unstructured) int64 {
	value, _, _ := unstructured.NestedInt64(app.Object, "spec", "value")
	return value
}

// read reads a register by get, or by a list of the whole namespace.
func (r *recorder) read(ctx context.Context, register int, byList bool) (int64, error) {
	call, value := r.now(), int64(-1) // a register that is missing has a value that nobody wrote
	if byList {
		list, err := r.apps.List(ctx, metav1.ListOptions{})
		if err != nil {
			return 0, err
		}
		for i := range list.Items {
			if list.Items[i].GetName() == name(register) {
				value = valueOf(&list.Items[i])
			}
		}
	} else if app, err := r.apps.Get(ctx, name(register), metav1.GetOptions{}); err == nil {
		value = valueOf(app)
	} else if !apierrors.IsNotFound(err) {
		return 0, err
	}
	r.record(call, access{register: register}, outcome{value: value})
	return value, nil
}

func (r *recorder) write(ctx context.Context, in access) error {
	in.write, in.value = true, r.lastValue.Add(1)
	patch := fmt.Sprintf(`{"op":"replace","path":"/spec/value","value":%d}`, in.value)
	if in.swap {
		patch = fmt.Sprintf(`{"op":"test","path":"/spec/value","value":%d},%s`, in.expect, patch)
	}
	call := r.now()
	_, err := r.apps.Patch(ctx, name(in.register), types.JSONPatchType, []byte("["+patch+"]"), metav1.PatchOptions{})
	refused := in.swap && apierrors.IsInvalid(err)
	r.record(call, in, outcome{refused: refused, unknown: err != nil && !refused})
	if err == nil {
		r.acknowledged.Add(1)
	} else if refused {
		return nil
	}
	return err
}

func (r *recorder) work(ctx context.Context, stop <-chan struct{}, random *rand.Rand) {
	for {
		register := random.IntN(registers)
		value, err := r.read(ctx, register, random.IntN(4) == 0)
		if err == nil {
			err = r.write(ctx, access{register: register, swap: random.IntN(2) == 0, expect: value})
		}
		var backOff time.Duration
		if err != nil {
			backOff = 250 * time.Millisecond
		}
		select {
		case <-stop:
			return
		case <-time.After(backOff):
		}
	}
}

// settle drops writes of unknown outcome that no read saw. Since values are unique, the history holds
// with them only if it would had they come last, and the checker need not try every place for each.
func settle(history []porcupine.Operation) []porcupine.Operation {
	seen, refusals := map[int64]bool{}, map[int]int64{}
	for _, op := range history {
		in, out := op.Input.(access), op.Output.(outcome)
		if !in.write {
			seen[out.value] = true
		} else if out.refused {
			refusals[in.register] = max(refusals[in.register], op.Return)
		}
	}
	return slices.DeleteFunc(history, func(op porcupine.Operation) bool {
		in := op.Input.(access)
		// An unseen write can still be why a later swap was refused.
		return op.Output.(outcome).unknown && !seen[in.value] && refusals[in.register] < op.Call
	})
}

func TestLinearizableUnderKills(t *testing.T) {
	def, namespace := kinds.New(t, "Register", "{type: object, properties: {value: {type: integer}}}"), env.Namespace(t)
	kinds.Define(t, env, def)
	cfg := rest.CopyConfig(env.Config)
	cfg.Timeout = 30 * time.Second
	resource := schema.GroupVersionResource{Group: appsv1.DefaultGroup, Version: appsv1.DefaultVersion, Resource: "registers"}
	r := &recorder{apps: dynamic.NewForConfigOrDie(cfg).Resource(resource).Namespace(namespace), began: time.Now()}
	for i := range registers + fillers {
		_, err := r.apps.Create(t.Context(), kinds.Object(t, def, name(i), "{value: 0}"), metav1.CreateOptions{})
		kinds.Check(t, err)
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(env.Config), resource, namespace, 0, nil, nil).Informer()
	go informer.RunWithContext(t.Context())
	cache.WaitForCacheSync(t.Context().Done(), informer.HasSynced)

	var workers sync.WaitGroup
	stop := make(chan struct{})
	finish := sync.OnceFunc(func() { close(stop); workers.Wait() })
	defer finish()
	for i := range uint64(writers) {
		workers.Go(func() { r.work(t.Context(), stop, rand.New(rand.NewPCG(i, 2))) })
	}
	victims := []string{"server", "server-2", "kube-apiserver", "server"}
	for i, victim := range append(victims, "") {
		enough := r.acknowledged.Load() + between
		testenv.EventuallyWithin(t, 5*time.Minute, func() error {
			if r.acknowledged.Load() < enough {
				return fmt.Errorf("writes do not get through before fault %d", i)
			}
			return nil
		})
		if victim != "" {
			env.WaitReady(t, "server")
			env.WaitReady(t, "server-2")
			env.Kill(t, victim)
			// A deletion leaves no trace in a list, so it is the easiest change for a watch to lose.
			testenv.Eventually(t, func() error {
				return client.IgnoreNotFound(r.apps.Delete(t.Context(), name(registers+i), metav1.DeleteOptions{}))
			})
		}
	}
	finish()
	for _, victim := range victims {
		env.WaitReady(t, victim)
	}

	// The last reads go behind Chandler's back, to what Flux would act on.
	truth := map[string]string{}
	var releases helmv2.HelmReleaseList
	call := r.now()
	kinds.Check(t, env.Client.List(t.Context(), &releases, client.InNamespace(namespace)))
	for _, hr := range releases.Items {
		var register int
		var value int64
		_, err := fmt.Sscanf(hr.Name+string(hr.Spec.Values.Raw), `register-r%d{"value":%d}`, &register, &value)
		kinds.Check(t, err)
		if truth[name(register)] = hr.ResourceVersion; register < registers {
			r.record(call, access{register: register}, outcome{value: value})
		}
	}
	history := settle(r.history)
	t.Logf("%d operations, %d acknowledged writes", len(history), r.acknowledged.Load())
	if verdict := porcupine.CheckOperationsTimeout(registerModel, history, 2*time.Minute); verdict != porcupine.Ok {
		t.Errorf("linearizability: %s", verdict)
	}
	checkCheckerFindsStaleRead(t, history, r.now())
	if marker := kinds.Release(t, env, "chandler-system", mirror.MarkerName); !marker.Spec.Suspend {
		t.Error("the marker is not suspended")
	}

	testenv.Eventually(t, func() error {
		cached := map[string]string{}
		for _, item := range informer.GetStore().List() {
			cached[item.(metav1.Object).GetName()] = item.(metav1.Object).GetResourceVersion()
		}
		if !maps.Equal(cached, truth) {
			return fmt.Errorf("the informer has %v, and the releases are %v", cached, truth)
		}
		return nil
	})
}

// checkCheckerFindsStaleRead makes sure that the model can fail, by adding a late read of the first value.
func checkCheckerFindsStaleRead(t *testing.T, history []porcupine.Operation, end int64) {
	sure := slices.DeleteFunc(slices.Clone(history), func(op porcupine.Operation) bool {
		return op.Output != outcome{} || !op.Input.(access).write || op.Input.(access).swap
	})
	stale := porcupine.Operation{Input: access{register: sure[0].Input.(access).register}, Output: outcome{}, Call: end, Return: end + 1}
	if !porcupine.CheckOperations(registerModel, sure) || porcupine.CheckOperations(registerModel, append(sure, stale)) {
		t.Error("the checker does not tell a stale read from a good history")
	}
}

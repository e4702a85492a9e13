// Package migrate moves the stored objects of a kind to its storage version, so that older versions can go.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/evolve/livekind"
)

// Options say what to migrate, and how.
type Options struct {
	// Resource is any name that kubectl takes for the kind.
	Resource string
	// Group is the API group of application kinds.
	Group string
	// Rate is the most objects to write in a second.
	Rate float64
	// Direct rewrites a CRD's objects from here, even where Kubernetes has a migrator of its own.
	Direct bool
	// Grace is how much longer than a direct rewrite Kubernetes' migrator may take.
	Grace  time.Duration
	DryRun bool
}

type migration struct {
	Options
	*livekind.Cluster
	kind    *livekind.Kind
	storage string
	// resource addresses the kind in the version that it is read and written in.
	resource schema.GroupVersionResource
	objects  dynamic.NamespaceableResourceInterface
	limiter  *rate.Limiter
	out      io.Writer
}

// Run migrates a kind and prints its progress. It returns an error unless every object that may move has moved.
// Run again after an interruption, it goes on from where it was.
func Run(ctx context.Context, config *rest.Config, options Options, out io.Writer) error {
	if !(options.Rate > 0) {
		return errors.New("--rate must be above zero")
	}
	cluster, err := livekind.Connect(config)
	if err != nil {
		return err
	}
	if options.Resource, err = cluster.Resolve(ctx, options.Resource, options.Group); err != nil {
		return err
	}
	m := &migration{Options: options, Cluster: cluster, limiter: rate.NewLimiter(rate.Limit(options.Rate), 1), out: out}
	if m.kind, err = m.find(ctx, schema.ParseGroupResource(options.Resource).Group == options.Group); err != nil {
		return err
	}
	if m.storage, err = apihelpers.GetCRDStorageVersion(m.kind.CRD); err != nil {
		return err
	}
	if m.resource, err = m.kind.Resource(); err != nil {
		return err
	}
	m.objects = cluster.Dynamic.Resource(m.resource)
	if m.kind.Application != nil {
		return m.migrateApplications(ctx)
	}
	return m.migrateCRD(ctx)
}

// find returns the kind. A definition that has just been changed is given time to be accepted and served.
func (m *migration) find(ctx context.Context, isApplication bool) (kind *livekind.Kind, err error) {
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		if kind, err = m.Find(ctx, m.Resource, isApplication); err != nil || !isApplication {
			return true, err
		}
		var def cozyv1.ApplicationDefinition
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(kind.Application.Definition), &def); err != nil {
			return false, err
		}
		served := meta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished)
		return served != nil && served.Status == metav1.ConditionTrue && served.ObservedGeneration == def.Generation &&
			def.Served() != nil && def.Served().Generation == kind.Application.Definition.Generation, nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the definition of %s is not established; is the controller running?", m.Resource)
	}
	return kind, err
}

func (m *migration) say(format string, args ...any) { fmt.Fprintf(m.out, format+"\n", args...) }

func (m *migration) sayStored(versions []string) {
	m.say("%s: storedVersions is [%s]", m.Resource, strings.Join(versions, ", "))
}

// errChanged is returned when the versions of the kind are no longer those that the migration worked to.
var errChanged = errors.New("the kind changed during the migration, so storedVersions is left as it is; run the command again")

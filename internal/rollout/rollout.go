// Package rollout follows and steers the rollout of a definition, with the rights of whoever asks. The controller
// does the rolling out: this package reads a definition's status, and edits its spec and annotations.
package rollout

import (
	"context"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/appkind"
	"github.com/chandler-io/chandler/internal/terminal"
)

const pollInterval = 500 * time.Millisecond

// Rollout is the rollout of one definition.
type Rollout struct {
	client client.Client
	group  string
	// def is the definition as it was last read.
	def *cozyv1.ApplicationDefinition
	out io.Writer
}

// Find returns the rollout of a kind, which is given by any name that kubectl takes for it, or by its definition's.
// It needs no discovery of the group, and so works while Chandler's server is down. What is done later is reported to out.
func Find(ctx context.Context, c client.Client, group, name string, out io.Writer) (*Rollout, error) {
	var list cozyv1.ApplicationDefinitionList
	if err := c.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("reading definitions, which takes the rights of the platform's administrator: %w", err)
	}
	def, err := choose(list.Items, group, name)
	if err != nil {
		return nil, err
	}
	return &Rollout{client: c, group: group, def: def, out: out}, nil
}

// choose prefers the definition that serves a kind to one that only has its name, or claims it and is refused.
func choose(defs []cozyv1.ApplicationDefinition, group, name string) (*cozyv1.ApplicationDefinition, error) {
	var served []appkind.Kind
	var fallback *cozyv1.ApplicationDefinition
	for i := range defs {
		def := &defs[i]
		if form := def.Served(); form != nil {
			kind := kindOf(form, group)
			if kind.IsCalled(name) {
				return def, nil
			}
			served = append(served, kind)
		}
		if def.Name == name || (fallback == nil && kindOf(def, group).IsCalled(name)) {
			fallback = def
		}
	}
	if fallback == nil {
		return nil, appkind.Unknown(name, served)
	}
	return fallback, nil
}

func kindOf(def *cozyv1.ApplicationDefinition, group string) appkind.Kind {
	return appkind.FromNames(definition.Names(def), group)
}

func (r *Rollout) say(format string, args ...any) {
	fmt.Fprintln(r.out, terminal.Line(fmt.Sprintf(format, args...)))
}

func (r *Rollout) reload(ctx context.Context) error {
	fresh := &cozyv1.ApplicationDefinition{}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(r.def), fresh); err != nil {
		return fmt.Errorf("reading definition %s: %w", r.def.Name, err)
	}
	r.def = fresh
	return nil
}

// until reads the definition again and again, until done returns true or ctx ends. A rollout can take hours, so
// an outage of kube-apiserver is reported and outlasted.
func (r *Rollout) until(ctx context.Context, done func() bool) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var failure error
	for failure != nil || !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		err := r.reload(ctx)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		if err != nil && failure == nil && ctx.Err() == nil {
			r.say("Trying again after an error in %v", err)
		}
		failure = err
	}
	return nil
}

// limit ends a context after a timeout, unless that is zero.
func limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}

package capacity

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Trial takes the write that a dry run would make. The guard does not refuse that write for what it reserves, so
// that its price can be told and Fit can judge it together with others.
type Trial struct {
	// Write is nil until the dry run has got that far.
	Write *Write
}

type trialKey struct{}

// WithTrial returns the context for a dry run that fills in trial.
func WithTrial(ctx context.Context, trial *Trial) context.Context {
	return context.WithValue(ctx, trialKey{}, trial)
}

// InTrial reports whether a context is from WithTrial.
func InTrial(ctx context.Context) bool { return ctx.Value(trialKey{}) != nil }

// try records a write in the context's trial, and returns any refusal that is not for a quota.
func (g *Guard) try(ctx context.Context, w Write) error {
	ctx.Value(trialKey{}).(*Trial).Write = &w
	d, ok := demandOf(ctx, w)
	if known := g.cluster.cachedClasses(); !ok || len(known.missing(d.after, d.added(known))) == 0 {
		return nil
	}
	if err := g.judge(ctx, d); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// DefaultClass returns the storage class of a new volume that names none, or nothing if no class is the default.
func (g *Guard) DefaultClass() string { return g.cluster.cachedClasses().defaultName }

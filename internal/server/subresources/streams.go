package subresources

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// recheck is how often a stream's right is checked. The library remembers a yes for 10 s more.
	recheck = 5 * time.Second
	// doubtLimit is how long a stream goes on while its right cannot be checked.
	doubtLimit = time.Minute
	// maxLife bounds a stream, since the server never sees its user's credentials and cannot tell when they expire.
	maxLife = 8 * time.Hour
)

var (
	errRightEnded = errors.New("your right to it has ended")
	errTooOld     = fmt.Errorf("a stream lasts at most %.0f hours; open it again", maxLife.Hours())
	errStopping   = errors.New("the server is stopping; open it again")
)

// streams counts the open streams of each namespace.
type streams struct {
	limit int

	mu   sync.Mutex
	open map[string]int
}

func newStreams(limit int) *streams { return &streams{limit: limit, open: map[string]int{}} }

// take reserves n streams, or none if the namespace has too few left.
func (s *streams) take(namespace string, n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[namespace]+n > s.limit {
		return false
	}
	s.open[namespace] += n
	return true
}

func (s *streams) give(namespace string, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[namespace] -= n
	if s.open[namespace] == 0 {
		delete(s.open, namespace)
	}
}

func (c *call) tooManyStreams() error {
	return c.refuse(http.StatusTooManyRequests, "namespace %s may have %d streams open, one for each tunnel and each followed container; close some first",
		c.info.Namespace, c.streams.limit)
}

// beginStream takes a stream of the namespace until end is called. The context ends, with the cause, when the
// stream must.
func (c *call) beginStream(verb string) (_ context.Context, end func(), _ error) {
	account, exists, err := c.account(c.req.Context())
	if err != nil {
		return nil, nil, c.failed(err)
	}
	// kube-apiserver goes on taking a token for some seconds after its account has been deleted.
	if !exists {
		return nil, nil, c.refuse(http.StatusForbidden, "%v: your ServiceAccount does not exist", errRightEnded)
	}
	if !c.streams.take(c.info.Namespace, 1) {
		return nil, nil, c.tooManyStreams()
	}
	ctx, cancel := context.WithCancelCause(c.req.Context())
	go func() { cancel(c.watchRight(ctx, verb, account)) }()
	return ctx, func() {
		cancel(nil)
		c.streams.give(c.info.Namespace, 1)
	}, nil
}

// watchRight returns why a stream must end.
func (c *call) watchRight(ctx context.Context, verb string, account types.UID) error {
	ticker, tooOld := time.NewTicker(recheck), time.NewTimer(maxLife)
	defer ticker.Stop()
	defer tooOld.Stop()
	for confirmed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-c.stopping:
			return errStopping
		case <-tooOld.C:
			return errTooOld
		case <-ticker.C:
		}
		switch allowed, err := c.stillAllowed(ctx, verb, account); {
		case allowed:
			confirmed = time.Now()
		case err == nil:
			return errRightEnded
		case time.Since(confirmed) > doubtLimit:
			return fmt.Errorf("your right to it cannot be checked: %w", err)
		}
	}
}

func (c *call) stillAllowed(ctx context.Context, verb string, account types.UID) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, recheck)
	defer cancel()
	// Deleting a ServiceAccount revokes its tokens, and leaves its bindings.
	if now, exists, err := c.account(ctx); !exists || now != account {
		return false, err
	}
	return c.allowed(ctx, verb)
}

// allowed asks whether the user may use the subresource with a verb.
func (c *call) allowed(ctx context.Context, verb string) (bool, error) {
	user, _ := request.UserFrom(ctx)
	decision, _, err := c.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: user, Verb: verb, ResourceRequest: true, APIGroup: c.group, APIVersion: c.info.APIVersion,
		Namespace: c.info.Namespace, Resource: c.info.Resource, Name: c.info.Name, Subresource: c.route.name,
	})
	return decision == authorizer.DecisionAllow, err
}

// account returns the UID of the user's ServiceAccount. Any other user has none, and counts as existing.
func (c *call) account(ctx context.Context) (uid types.UID, exists bool, _ error) {
	user, _ := request.UserFrom(ctx)
	namespace, name, notAnAccount := serviceaccount.SplitUsername(user.GetName())
	if notAnAccount != nil {
		return "", true, nil
	}
	account := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}}
	if err := c.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, account); err != nil {
		return "", false, client.IgnoreNotFound(err)
	}
	// Not every kube-apiserver passes the user's UID on.
	return account.UID, user.GetUID() == "" || user.GetUID() == string(account.UID), nil
}

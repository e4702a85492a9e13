// Package user talks to the cluster as the person at the browser, for the length of one request.
package user

import (
	"context"
	"slices"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	authuser "k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Parallel is how many calls one request makes to the cluster at a time.
const Parallel = 8

// Client acts with one user's rights.
type Client struct {
	authenticationv1.UserInfo
	Config *rest.Config
	Kube   kubernetes.Interface

	objects  dynamic.Interface
	mu       sync.Mutex
	warnings []string
}

// WithToken returns a configuration for the same cluster that has no credential but the token.
func WithToken(config *rest.Config, token string) *rest.Config {
	config = rest.AnonymousClientConfig(config)
	config.BearerToken = token
	return config
}

// Connect asks the cluster whose credential this is. If nobody's, the error satisfies apierrors.IsUnauthorized.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c := &Client{Config: rest.CopyConfig(config)}
	c.Config.WarningHandler, c.Config.WarningHandlerWithContext = nil, c
	transport, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return nil, err
	}
	if c.Kube, err = kubernetes.NewForConfigAndClient(c.Config, transport); err != nil {
		return nil, err
	}
	if c.objects, err = dynamic.NewForConfigAndClient(c.Config, transport); err != nil {
		return nil, err
	}
	review, err := c.Kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	// Every authenticated user may ask, so a refusal means that this one is not.
	anonymous := err == nil && review.Status.UserInfo.Username == authuser.Anonymous
	if anonymous || apierrors.IsForbidden(err) {
		return nil, apierrors.NewUnauthorized("the cluster does not know this credential")
	}
	if err != nil {
		return nil, err
	}
	c.UserInfo = review.Status.UserInfo
	return c, nil
}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (c *Client) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text != "" && !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// Warnings returns what the cluster has warned of so far, such as a deprecated version.
func (c *Client) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(slices.Values(c.warnings))
}

// TakeWarnings is Warnings for a caller that deals with them. They are not returned again.
func (c *Client) TakeWarnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := slices.Sorted(slices.Values(c.warnings))
	c.warnings = nil
	return taken
}

// ShortName puts what tells a ServiceAccount from others first, since the end of a long name is cut off.
func (c *Client) ShortName() string {
	if namespace, name, err := serviceaccount.SplitUsername(c.Username); err == nil {
		return name + " in " + namespace
	}
	return c.Username
}

package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// Kubernetes issues no shorter token.
	minTTL = 10 * time.Minute
	maxTTL = 3650 * 24 * time.Hour
	// setupTime is how long the controller has to set an account up.
	setupTime = 30 * time.Second
)

// Request is what the flags of the same names say.
type Request struct {
	Name, Role, TTL string
	// PublicServer, if set, takes the place of the address by which the user reaches the cluster.
	PublicServer string
}

// Check returns what is wrong with a request, without asking the cluster.
func (r Request) Check() error {
	_, _, err := r.parse()
	return err
}

func (r Request) parse() (role chandlerv1.TenantRole, ttl time.Duration, errs error) {
	if r.Name == "" {
		errs = errors.New(`--name: say what it is for, such as "ci"; it is listed and revoked by that`)
	} else if len(validation.IsDNS1123Label(r.Name)) > 0 {
		errs = fmt.Errorf("--name: %q must be at most 63 lower-case letters, digits and dashes", r.Name)
	}
	role = chandlerv1.TenantRole(strings.ToLower(r.Role))
	if !slices.Contains([]chandlerv1.TenantRole{chandlerv1.RoleView, chandlerv1.RoleUse, chandlerv1.RoleAdmin}, role) {
		errs = errors.Join(errs, fmt.Errorf("--role: %q is none of view, use and admin", r.Role))
	}
	ttl, err := parseTTL(r.TTL)
	if err != nil || ttl < minTTL || ttl > maxTTL {
		errs = errors.Join(errs, fmt.Errorf("--ttl: %q must be a time from 10m to 3650d, such as 12h or 90d", r.TTL))
	}
	if address, err := url.Parse(r.PublicServer); r.PublicServer != "" && (err != nil || address.Scheme != "https" || address.Host == "") {
		errs = errors.Join(errs, fmt.Errorf("--public-server: %q must be like https://api.example.com:6443", r.PublicServer))
	}
	return role, ttl, errs
}

// Issue makes an account, and writes its kubeconfig to out. If it fails, no account stays.
func (t *Tenant) Issue(ctx context.Context, r Request, out, notes io.Writer) (err error) {
	role, ttl, err := r.parse()
	if err != nil {
		return err
	}
	account, err := t.create(ctx, r.Name, role, ttl)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, t.Revoke(context.WithoutCancel(ctx), r.Name, notes))
		}
	}()
	token, err := t.requestToken(ctx, account, ttl)
	if err != nil {
		return err
	}
	content, err := t.render(r, token.Token)
	if err != nil {
		return err
	}
	if _, err := out.Write(content); err != nil {
		return err
	}
	expiry := account.Spec.ExpiresAt.Time
	if token.ExpirationTimestamp.Time.Before(expiry.Add(-time.Minute)) {
		expiry = token.ExpirationTimestamp.Time
		fmt.Fprintln(notes, "warning: this cluster issues no token for as long as --ttl")
	}
	fmt.Fprintf(notes, "%s has the role %s in %s and below, until %s. It cannot be shown again.\n", r.Name, role, t.Namespace, expiry.UTC().Format(time.RFC3339))
	return nil
}

func (t *Tenant) create(ctx context.Context, name string, role chandlerv1.TenantRole, ttl time.Duration) (*chandlerv1.TenantAccount, error) {
	existing, err := t.accounts(ctx)
	if err != nil {
		return nil, err
	}
	if len(existing) >= chandlerv1.MaxAccounts {
		return nil, fmt.Errorf("%s has %d kubeconfigs, which is the most; revoke one first", t.Namespace, len(existing))
	}
	self := &authenticationv1.SelfSubjectReview{}
	if err := t.client.Create(ctx, self); err != nil {
		return nil, fmt.Errorf("asking who you are: %w", err)
	}
	account := &chandlerv1.TenantAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: name},
		Spec:       chandlerv1.TenantAccountSpec{Role: role, ExpiresAt: metav1.NewTime(time.Now().Add(ttl)), Holder: self.Status.UserInfo.Username},
	}
	if err = t.client.Create(ctx, account); apierrors.IsAlreadyExists(err) {
		return nil, fmt.Errorf("--name: %s has a kubeconfig %q already; revoke it, or choose another name", t.Namespace, name)
	}
	return account, t.explain(err)
}

// requestToken waits until the account has its role.
func (t *Tenant) requestToken(ctx context.Context, account *chandlerv1.TenantAccount, ttl time.Duration) (authenticationv1.TokenRequestStatus, error) {
	identity := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: chandlerv1.AccountsNamespace, Name: account.ServiceAccountName()}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(ttl.Seconds()))}}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, setupTime, true, func(ctx context.Context) (bool, error) {
		if err := t.client.Get(ctx, client.ObjectKeyFromObject(account), account); err != nil || !account.Status.Ready {
			return false, err
		}
		err := t.client.SubResource("token").Create(ctx, identity, request)
		if apierrors.IsForbidden(err) {
			return false, nil // kube-apiserver has yet to see the holder's binding
		}
		return true, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf(`the account was not set up within %s; "chandler check" tells whether Chandler's controller is running`, setupTime)
	}
	return request.Status, err
}

// render takes from the user's own configuration only how to reach and trust the cluster.
func (t *Tenant) render(r Request, token string) ([]byte, error) {
	own := rest.AnonymousClientConfig(t.config)
	if err := rest.LoadTLSFiles(own); err != nil {
		return nil, err
	}
	cluster := &clientcmdapi.Cluster{Server: cmp.Or(r.PublicServer, own.Host), CertificateAuthorityData: own.CAData, InsecureSkipTLSVerify: own.Insecure}
	if r.PublicServer == "" {
		cluster.TLSServerName = own.ServerName
	}
	name := r.Name + "@" + t.Namespace
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: t.Namespace}},
		CurrentContext: name,
	})
}

// parseTTL takes whole days too, which time.ParseDuration does not.
func parseTTL(text string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(strings.ToLower(text), "d"); inDays {
		days, err := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(strings.ToLower(text))
}

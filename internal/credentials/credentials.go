// Package credentials reads what an application exposes, with the rights of whoever asks.
package credentials

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Details are the endpoints and credentials of one application.
type Details struct {
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Services  []Service `json:"services"`
	Ingresses []Ingress `json:"ingresses"`
	Secrets   []Secret  `json:"secrets"`
}

// Service is an exposed Service.
type Service struct {
	Name string `json:"name"`
	// Host is its name inside the cluster.
	Host string `json:"host"`
	// External holds the addresses of its load balancer.
	External []string `json:"external,omitempty"`
	Ports    []Port   `json:"ports,omitempty"`
}

// Port is a port of a Service.
type Port struct {
	Name     string `json:"name,omitempty"`
	Port     int32  `json:"port"`
	Protocol string `json:"protocol"`
}

// Ingress is an exposed Ingress.
type Ingress struct {
	Name string   `json:"name"`
	URLs []string `json:"urls,omitempty"`
}

// Secret is an exposed Secret, with its values decoded.
type Secret struct {
	Name string            `json:"name"`
	Data map[string]string `json:"data"`
	// BinaryData holds the values that are not text.
	BinaryData map[string][]byte `json:"binaryData,omitempty"`
}

// Read gets the objects in an application's status.resources. If the caller may not read one, the error
// satisfies apierrors.IsForbidden.
func Read(ctx context.Context, client kubernetes.Interface, app *appsv1.Application) (*Details, error) {
	details := &Details{Kind: app.Kind, Namespace: app.Namespace, Name: app.Name, Services: []Service{}, Ingresses: []Ingress{}, Secrets: []Secret{}}
	for _, resource := range app.Status.Resources {
		err := details.add(ctx, client, resource)
		switch {
		case apierrors.IsForbidden(err):
			return nil, fmt.Errorf("reading credentials takes the use or admin role in %s: %w", app.Namespace, err)
		case apierrors.IsNotFound(err):
			// It has just gone, and the status is about to say so.
		case err != nil:
			return nil, fmt.Errorf("reading %s %s: %w", resource.Kind, resource.Name, err)
		}
	}
	return details, nil
}

func (d *Details) add(ctx context.Context, client kubernetes.Interface, resource appsv1.ExposedResource) error {
	switch resource.Kind {
	case "Secret":
		secret, err := client.CoreV1().Secrets(d.Namespace).Get(ctx, resource.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		d.Secrets = append(d.Secrets, describeSecret(secret))
	case "Service":
		service, err := client.CoreV1().Services(d.Namespace).Get(ctx, resource.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		d.Services = append(d.Services, describeService(service))
	case "Ingress":
		ingress, err := client.NetworkingV1().Ingresses(d.Namespace).Get(ctx, resource.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		d.Ingresses = append(d.Ingresses, describeIngress(ingress))
	}
	return nil
}

func describeSecret(secret *corev1.Secret) Secret {
	out := Secret{Name: secret.Name, Data: map[string]string{}, BinaryData: map[string][]byte{}}
	for key, value := range secret.Data {
		if utf8.Valid(value) && bytes.IndexByte(value, 0) < 0 {
			out.Data[key] = string(value)
		} else {
			out.BinaryData[key] = value
		}
	}
	return out
}

func describeService(service *corev1.Service) Service {
	out := Service{Name: service.Name, Host: service.Name + "." + service.Namespace + ".svc"}
	for _, address := range service.Status.LoadBalancer.Ingress {
		out.External = append(out.External, cmp.Or(address.Hostname, address.IP))
	}
	for _, port := range service.Spec.Ports {
		out.Ports = append(out.Ports, Port{Name: port.Name, Port: port.Port, Protocol: string(port.Protocol)})
	}
	return out
}

func describeIngress(ingress *networkingv1.Ingress) Ingress {
	out := Ingress{Name: ingress.Name}
	for _, rule := range ingress.Spec.Rules {
		if rule.Host == "" {
			continue
		}
		origin := "http://" + rule.Host
		if slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return covers(tls, rule.Host) }) {
			origin = "https://" + rule.Host
		}
		if rule.HTTP == nil {
			out.URLs = append(out.URLs, origin)
			continue
		}
		for _, path := range rule.HTTP.Paths {
			out.URLs = append(out.URLs, origin+path.Path)
		}
	}
	return out
}

func covers(tls networkingv1.IngressTLS, host string) bool {
	_, domain, _ := strings.Cut(host, ".")
	return len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, host) || slices.Contains(tls.Hosts, "*."+domain)
}

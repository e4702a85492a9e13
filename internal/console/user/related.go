package user

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/credentials"
)

// Limits on the events that are read in a namespace, and shown for an application.
const (
	maxEventsRead  = 5000
	maxEventsShown = 30
)

var exposable = map[string]schema.GroupVersionResource{
	"Secret":  corev1.SchemeGroupVersion.WithResource("secrets"),
	"Service": Services,
	"Ingress": networkingv1.SchemeGroupVersion.WithResource("ingresses"),
}

// Exposed returns the objects of these kinds that an application exposes and the user may read, and
// counts those that the user may not.
func (s *Scope) Exposed(ctx context.Context, app *appsv1.Application, kinds ...string) (readable []appsv1.ExposedResource, withheld int) {
	for _, resource := range app.Status.Resources {
		switch {
		case !slices.Contains(kinds, resource.Kind):
		case s.Can(ctx, "get", exposable[resource.Kind], resource.Name):
			readable = append(readable, resource)
		default:
			withheld++
		}
	}
	return readable, withheld
}

// Read reads some of what an application exposes.
func (s *Scope) Read(ctx context.Context, app *appsv1.Application, resources []appsv1.ExposedResource) (*credentials.Details, error) {
	part := *app
	part.Status.Resources = resources
	return credentials.Read(ctx, s.Kube, &part)
}

// Workloads returns the Workloads of a release, and the namespace's monitors.
func (s *Scope) Workloads(ctx context.Context, release string) ([]cozyv1.Workload, []cozyv1.WorkloadMonitor, error) {
	found, err := list[cozyv1.Workload](ctx, s, Workloads, cozyv1.ReleaseLabel+"="+release)
	if err != nil || !s.Can(ctx, "list", monitors, "") {
		return found, nil, err
	}
	all, err := list[cozyv1.WorkloadMonitor](ctx, s, monitors, "")
	return found, all, err
}

// Event is something that happened to an application or to one of its objects.
type Event struct {
	Time                    time.Time
	Warning                 bool
	Object, Reason, Message string
	Count                   int32
}

// Events returns an application's latest events, the newest first. An event does not say whose its object
// is, so besides those of its workloads an application gets those of objects named after its release.
func (s *Scope) Events(ctx context.Context, kind *directory.Kind, app *appsv1.Application, workloads []cozyv1.Workload) ([]Event, error) {
	found, err := s.Kube.CoreV1().Events(s.Namespace).List(ctx, metav1.ListOptions{Limit: maxEventsRead})
	if err != nil {
		return nil, err
	}
	siblings, _ := s.List(ctx, kind) // without their names, application db merely shows the Events of db-2 as well
	var events []Event
	for _, event := range found.Items {
		object := event.InvolvedObject
		named := namedAfter(object.Name, kind.Prefix+app.Name) && !slices.ContainsFunc(siblings, func(other appsv1.Application) bool {
			return len(other.Name) > len(app.Name) && namedAfter(object.Name, kind.Prefix+other.Name)
		})
		sourced := slices.ContainsFunc(workloads, func(w cozyv1.Workload) bool {
			return len(w.OwnerReferences) > 0 && w.OwnerReferences[0].UID == object.UID
		})
		// An earlier application of the same name has left its events behind.
		if (named || sourced || object.UID == app.UID) && !lastSeen(&event).Before(app.CreationTimestamp.Time) {
			events = append(events, Event{Time: lastSeen(&event), Warning: event.Type == corev1.EventTypeWarning,
				Object: strings.TrimPrefix(object.Kind+" "+object.Name, "HelmRelease "), Reason: event.Reason, Message: event.Message, Count: event.Count})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), maxEventsShown)], nil
}

func namedAfter(name, release string) bool {
	return name == release || strings.HasPrefix(name, release+"-")
}

func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

package console

import (
	"encoding/base64"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
	"github.com/chandler-io/chandler/internal/credentials"
)

type applicationPage struct {
	applicationRow
	CanEdit, CanDelete bool
	Conditions         []health.State
	Settings           string

	Roles     section[health.Role]
	Events    section[user.Event]
	Endpoints section[entry]
	// Secrets has items only in the answer to a request to reveal them.
	Secrets   section[secret]
	CanReveal bool
}

// section is a part of a page that can fail, or be closed to the user, by itself.
type section[T any] struct {
	Items    []T
	Withheld bool
	Failure  string
}

func (s *section[T]) set(items []T, err error) {
	s.Items = items
	if apierrors.IsForbidden(err) {
		s.Withheld = true
	} else if err != nil {
		s.Failure = err.Error()
	}
}

// entry is a value to copy.
type entry struct {
	Label, Value string
	IsURL        bool
}

type secret struct {
	Name    string
	Entries []entry
}

// showApplication reads Secrets only for a POST, which no cache keeps and no link can cause.
func (v *visit) showApplication() error {
	object, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return err
	}
	data := applicationPage{applicationRow: v.rowOf(v.kind, app), Conditions: health.Conditions(app)}
	if app.DeletionTimestamp == nil {
		data.CanEdit, data.CanDelete = v.can("update"), v.can("delete")
	}
	if spec, _ := object.Object["spec"].(map[string]any); len(spec) > 0 {
		data.Settings = form.ToYAML(spec)
	}
	workloads, monitors, err := v.scope.Workloads(v.ctx, v.kind.Prefix+app.Name)
	data.Roles.set(health.Roles(workloads, monitors), err)
	data.Events.set(v.scope.Events(v.ctx, v.kind, app, workloads))
	v.addExposed(&data, app)
	status := http.StatusOK
	if v.r.Method == http.MethodPost && data.Secrets.Withheld && !data.CanReveal {
		status = http.StatusForbidden
	}
	return v.render(status, "application", app.Name, data)
}

func (v *visit) addExposed(data *applicationPage, app *appsv1.Application) {
	readable, withheld := v.scope.Exposed(v.ctx, app, "Service", "Ingress")
	data.Endpoints.Withheld = withheld > 0
	details, err := v.scope.Read(v.ctx, app, readable)
	data.Endpoints.set(endpointsOf(details), err)

	readable, withheld = v.scope.Exposed(v.ctx, app, "Secret")
	data.Secrets.Withheld, data.CanReveal = withheld > 0, len(readable) > 0
	if v.r.Method == http.MethodPost {
		details, err := v.scope.Read(v.ctx, app, readable)
		data.Secrets.set(secretsOf(details), err)
	}
}

func endpointsOf(details *credentials.Details) (entries []entry) {
	if details == nil {
		return nil
	}
	for _, service := range details.Services {
		for i, host := range append([]string{service.Host}, service.External...) {
			label := service.Name
			if i > 0 {
				label += " (external)"
			}
			if len(service.Ports) == 0 {
				entries = append(entries, entry{Label: label, Value: host})
			}
			for _, port := range service.Ports {
				e := entry{Label: label, Value: net.JoinHostPort(host, strconv.Itoa(int(port.Port)))}
				if len(service.Ports) > 1 {
					e.Label += " · " + port.Name
				}
				entries = append(entries, e)
			}
		}
	}
	for _, ingress := range details.Ingresses {
		for _, address := range ingress.URLs {
			entries = append(entries, entry{Label: ingress.Name, Value: address, IsURL: true})
		}
	}
	return entries
}

func secretsOf(details *credentials.Details) (secrets []secret) {
	if details == nil {
		return nil
	}
	for _, found := range details.Secrets {
		s := secret{Name: found.Name}
		for _, key := range slices.Sorted(maps.Keys(found.Data)) {
			if value := found.Data[key]; strings.Contains(value, "\r") { // a page would turn it into a line feed
				found.BinaryData[key] = []byte(value)
			} else {
				s.Entries = append(s.Entries, entry{Label: key, Value: value})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(found.BinaryData)) {
			s.Entries = append(s.Entries, entry{Label: key + " (base64)", Value: base64.StdEncoding.EncodeToString(found.BinaryData[key])})
		}
		secrets = append(secrets, s)
	}
	return secrets
}

type deletionPage struct {
	applicationRow
	UID            types.UID
	Typed, Problem string
}

func (v *visit) confirmDeletion() error { return v.renderDeletion(http.StatusOK, "") }

func (v *visit) renderDeletion(status int, problem string) error {
	if err := v.require("delete", "delete"); err != nil {
		return err
	}
	_, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return err
	}
	data := deletionPage{applicationRow: v.rowOf(v.kind, app), UID: app.UID, Problem: problem}
	if status == http.StatusUnprocessableEntity {
		data.Typed = v.r.PostForm.Get("name")
	}
	return v.render(status, "delete", "Delete "+v.name, data)
}

func (v *visit) deleteApplication() error {
	if strings.TrimSpace(v.r.PostForm.Get("name")) != v.name {
		return v.renderDeletion(http.StatusUnprocessableEntity, "That is not its name. Nothing was deleted.")
	}
	err := v.scope.Delete(v.ctx, v.kind, v.name, types.UID(v.r.PostForm.Get("uid")))
	if apierrors.IsConflict(err) {
		return v.renderDeletion(http.StatusConflict, "Another application has taken this name since you opened the page. Nothing was deleted.")
	} else if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return v.redirect(tenantPath(v.scope.Namespace, "apps"))
}

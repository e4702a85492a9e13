package console

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
	"github.com/chandler-io/chandler/internal/status"
)

// leftoverRow is a volume or a load balancer that is billed, and that no application has.
type leftoverRow struct {
	health.Workload
	// Path leads to its deletion, if the user may ask for that.
	Path string

	resource schema.GroupVersionResource
	uid      types.UID
}

func (v *visit) leftoversAmong(workloads []cozyv1.Workload) (rows []leftoverRow) {
	for _, w := range workloads {
		if _, isLeftOver := status.LeftoverOf(&w); !isLeftOver {
			continue
		}
		row := leftoverRow{Workload: health.Describe(w), resource: user.Services, uid: w.OwnerReferences[0].UID}
		if row.What == health.Volume {
			row.resource = user.Claims
		}
		if v.scope.Can(v.ctx, "delete", row.resource, row.Name) {
			row.Path = v.path("leftovers/" + w.Name + "/delete")
		}
		rows = append(rows, row)
	}
	return rows
}

// deleteLeftover takes the name of a Workload. It looks again at each request, since a new application can take a volume up.
func (v *visit) deleteLeftover() error {
	workload, err := user.One[cozyv1.Workload](v.ctx, v.scope, user.Workloads, v.name)
	if v.submitted() && (apierrors.IsNotFound(err) || workload.DeletionTimestamp != nil) { // as after a double click
		return v.redirect(v.path("tenant"))
	} else if err != nil {
		return err
	}
	rows := v.leftoversAmong([]cozyv1.Workload{*workload})
	switch {
	case len(rows) == 0:
		return &refusal{http.StatusConflict, "This is not left over", "An application has taken it up, or it is being deleted. Nothing was changed."}
	case rows[0].Path == "":
		return v.cannot("delete this")
	}
	row := rows[0]
	c := confirmation{Question: "Delete " + row.Name + "?", Subject: row.What + " in " + v.scope.Namespace, Name: row.Name, Button: "Delete load balancer",
		Effect: "Its address is given up, and it is no longer billed.", Back: v.path("tenant"), Next: v.path("tenant"), UID: row.uid}
	if row.What == health.Volume {
		c.Effect, c.Button = "All the data on it is deleted, and it is no longer billed. This cannot be undone.", "Delete volume"
	}
	return v.confirm(c, func() error { return v.scope.Delete(v.ctx, row.resource, row.Name, row.uid, false) })
}

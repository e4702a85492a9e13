package request

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// RestoreOptions say what goes where.
type RestoreOptions struct {
	// Backup is a backup's name, and To an application as KIND/NAME.
	Backup, To string
	// Set holds changes to the spec, each as PATH=VALUE.
	Set       []string
	Overwrite bool
}

// Restore returns the restore once it is completed.
func (u User) Restore(ctx context.Context, options RestoreOptions) (*chandlerv1.ApplicationRestore, error) {
	ref, err := u.resolve(options.To)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	backup := &chandlerv1.ApplicationBackup{}
	if err := u.Client.Get(ctx, client.ObjectKey{Namespace: u.Namespace, Name: options.Backup}, backup); err != nil {
		return nil, err
	}
	if backup.Status.Application == nil {
		return nil, fmt.Errorf("backup %s is not completed", backup.Name)
	}
	changes, err := parseChanges(options.Set, backup.Status.Application.Spec)
	if err != nil {
		return nil, err
	}
	restore := &chandlerv1.ApplicationRestore{ObjectMeta: u.newName(ref), Spec: chandlerv1.ApplicationRestoreSpec{
		BackupRef: chandlerv1.BackupReference{Name: backup.Name}, ApplicationRef: ref, Overwrite: options.Overwrite, Values: changes,
	}}
	if err := u.create(ctx, restore); err != nil {
		return nil, err
	}
	err = u.await(ctx, "applicationrestore", restore, func() (string, bool) {
		status := restore.Status
		return strings.TrimSuffix(string(status.Phase)+": "+status.Message, ": "), status.Phase.Finished()
	})
	if err == nil && restore.Status.Phase != chandlerv1.RestoreCompleted {
		err = fmt.Errorf("restore %s has failed: %s", restore.Name, restore.Status.Message)
	}
	return restore, err
}

// create outlasts the half minute after its start in which kube-apiserver may refuse every restore, because the policy
// that checks the user's rights has yet to find the definitions. Only the message tells that refusal from others.
func (u User) create(ctx context.Context, restore *chandlerv1.ApplicationRestore) error {
	everySecondForAMinute := wait.Backoff{Duration: time.Second, Steps: 60}
	policyIsStarting := func(err error) bool {
		return strings.Contains(err.Error(), "failed to find resource referenced by paramKind")
	}
	return retry.OnError(everySecondForAMinute, policyIsStarting, func() error { return u.Client.Create(ctx, restore) })
}

// parseChanges turns assignments into a merge patch for spec, or nil if there are none.
func parseChanges(assignments []string, spec *apiextensionsv1.JSON) (*apiextensionsv1.JSON, error) {
	before, err := values.Parse(spec)
	if err != nil || len(assignments) == 0 {
		return nil, err
	}
	patch := values.Tree{}
	for _, assignment := range assignments {
		path, value, err := parseChange(assignment, before)
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", assignment, err)
		}
		values.Set(patch, path, value)
	}
	return values.Encode(patch), nil
}

// parseChange reads the value as YAML, unless it replaces a text: version=17 must stay "17". null removes a field.
func parseChange(assignment string, before values.Tree) (values.Path, any, error) {
	key, text, found := strings.Cut(assignment, "=")
	if !found {
		return nil, nil, errors.New("must be PATH=VALUE, such as version=17")
	}
	path, err := values.ParsePath(key)
	if err != nil {
		return nil, nil, err
	}
	old, _ := values.Get(before, path)
	if _, wasText := old.(string); text == "" || (wasText && text != "null") {
		return path, text, nil
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, nil, err
	}
	var value any
	err = utiljson.Unmarshal(encoded, &value)
	return path, value, err
}

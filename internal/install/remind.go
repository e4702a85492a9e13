package install

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/helmclient"
)

// withheld are the free-form values. They are never printed, since they may hold a password.
var withheld = []string{"backup.extraArgs", "billing.stores", "console.extraArgs", "controller.config", "controller.extraArgs", "global", "server.extraArgs"}

// remindOfKey tells of the one thing about backups that only the user can do.
func (c *Cluster) remindOfKey(values map[string]any) {
	objects, err := Render(c.Namespace, values)
	if err != nil || find(objects, "Deployment", backupName) == nil {
		return
	}
	secret, _, _ := unstructured.NestedString(values, "backup", "keySecret")
	c.say("Backups cannot be opened without their key. Keep a copy outside this cluster:\n"+
		"  kubectl get secret -n %s %s -o jsonpath='{.data.key}' | base64 -d > backup.key", c.Namespace, cmp.Or(secret, "chandler-backup-key"))
}

// printValues shows the values that were given, before an uninstall deletes them with Helm's records.
func (c *Cluster) printValues(context.Context) error {
	helm, err := helmclient.New(c.Config, c.Namespace, c.Namespace)
	if err != nil {
		return err
	}
	last, err := helmclient.Last(helm, ReleaseName)
	if last == nil || len(last.Config) == 0 {
		return err
	}
	var notes string
	for _, name := range withheld {
		path := strings.Split(name, ".")
		if _, given, _ := unstructured.NestedFieldNoCopy(last.Config, path...); given {
			unstructured.RemoveNestedField(last.Config, path...)
			notes += "# " + name + " was also set, and is not shown since it may hold secrets\n"
		}
	}
	text, err := yaml.Marshal(last.Config)
	if err == nil {
		c.say("the next install starts from the defaults; to go on as before, pass it these values with -f:\n---\n%s%s---", text, notes)
	}
	return err
}

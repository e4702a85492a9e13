package rollout

import (
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func form(chart, version, allowed string) *cozyv1.AcceptedDefinition {
	return &cozyv1.AcceptedDefinition{Spec: cozyv1.ApplicationDefinitionSpec{
		Release: cozyv1.Release{Chart: &cozyv1.Chart{Name: chart, Version: version, AllowedVersions: allowed}},
	}}
}

func TestRestore(t *testing.T) {
	slow := form("db", "1.0.0", "")
	slow.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "1h"}
	slowRange := form("db", "1.x", "")
	slowRange.Annotations = slow.Annotations
	acknowledged := form("db", "1.0.0", "")
	acknowledged.Annotations = map[string]string{cozyv1.SwitchChartAnnotation: "db"}
	for name, c := range map[string]struct {
		present, saved *cozyv1.AcceptedDefinition
		// want is the version and allowedVersions, or empty if the saved form is passed over.
		want string
	}{
		"exact":                           {form("db", "1.1.0", ""), form("db", "1.0.0", ""), "1.0.0 in !=1.1.0"},
		"earlier exclusion":               {form("db", "1.2.0", "!=1.1.0"), form("db", "1.0.0", ""), "1.0.0 in !=1.1.0, !=1.2.0"},
		"old bound":                       {form("db", "2.0.0", ">=1"), form("db", "1.0.0", "<2"), "1.0.0 in <2, >=1"},
		"same bound":                      {form("db", "1.1.0", "1.x"), form("db", "1.0.0", "1.x"), "1.0.0 in 1.x, !=1.1.0"},
		"lists":                           {form("db", "1.2.0", "1.0.0 || 1.1.0 || 1.2.0"), form("db", "1.1.0", "1.0.0 || 1.1.0"), "1.1.0 in 1.0.0 || 1.1.0"},
		"range from the release":          {form("db", "1.1.0", "1.0.0 || 1.1.0"), form("db", "1.x", ""), "1.x, <=1.0.0 in 1.0.0, !=1.1.0"},
		"range, earlier exclusion":        {form("db", "1.2.0", "!=1.1.0"), form("db", "1.x", ""), "1.x, <=1.0.0 in !=1.1.0, !=1.2.0"},
		"range without the version":       {form("db", "2.0.0", ""), form("db", "1.x", ""), "1.x, <=1.0.0 in !=2.0.0"},
		"newest":                          {form("db", "1.1.0", ""), form("db", "", ""), "<=1.0.0 in !=1.1.0"},
		"range that ran the version":      {slow, form("db", "1.x", ""), "1.x in "},
		"the same range":                  {slowRange, form("db", "1.x", ""), "1.x in "},
		"from another range":              {form("db", "2.x", ""), form("db", "1.x", ""), "1.x, <=1.0.0 in "},
		"range of another chart":          {form("other", "5.0.0", ""), form("db", "1.x", ""), "1.x, <=1.0.0 in "},
		"undone a second time":            {form("db", "1.x, <=1.1.0", "!=1.2.0"), form("db", "1.x", ""), "1.x, <=1.0.0 in !=1.2.0"},
		"from a range":                    {form("db", "2.x", ""), form("db", "1.0.0", ""), "1.0.0 in "},
		"same version":                    {slow, form("db", "v1.0.0", ""), "v1.0.0 in "},
		"another chart":                   {form("other", "5.0.0", ">=5"), form("db", "1.0.0", "1.x"), "1.0.0 in 1.x"},
		"equal but for the bound":         {form("db", "1.0.0", "!=1.1.0"), form("db", "1.0.0", ""), ""},
		"equal but acknowledged":          {acknowledged, form("db", "1.0.0", ""), ""},
		"range with a version between":    {form("db", "1.2.0", ""), form("db", "1.x", ""), "1.x, <=1.0.0 in !=1.2.0"},
		"range whose version is excluded": {form("db", "1.2.0", "!=1.0.0"), form("db", "1.x", ""), "1.x, !=1.0.0, !=1.2.0 in !=1.0.0, !=1.2.0"},
		"range undone before":             {form("db", "1.x, <=1.0.0", "!=1.1.0"), form("db", "1.x", ""), ""},
		"excluded":                        {form("db", "1.0.0", "!=1.1.0"), form("db", "1.1.0", ""), ""},
		"range excluded":                  {form("db", "2.0.0", ">=2"), form("db", "1.x", ""), ""},
	} {
		got := ""
		if back := restore(c.present, c.saved, []string{"1.0.0"}); back != nil {
			got = back.spec.Release.Chart.Version + " in " + back.spec.Release.Chart.AllowedVersions
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatToKeepIsNotUndone(t *testing.T) {
	present, saved := form("db", "1.1.0", ""), form("db", "1.0.0", "")
	present.Spec.Release.KeepFields, saved.Spec.Release.KeepFields = []string{"both", "new"}, []string{"old", "both"}
	if got := restore(present, saved, nil).spec.Release.KeepFields; !slices.Equal(got, []string{"old", "both", "new"}) {
		t.Errorf("got %v", got)
	}
}

func TestWhoMayOrderIsNotUndone(t *testing.T) {
	present := form("db", "1.1.0", "")
	present.Spec.OfferedTo = &metav1.LabelSelector{MatchLabels: map[string]string{"plan": "gold"}}
	if got := restore(present, form("db", "1.0.0", ""), nil).spec.OfferedTo; got == nil || got.MatchLabels["plan"] != "gold" {
		t.Errorf("got %v", got)
	}
	if back := restore(present, form("db", "1.1.0", ""), nil); back != nil {
		t.Error("a form that differs in nothing else is a way back")
	}
}

func TestRestoredAnnotations(t *testing.T) {
	def, saved := &cozyv1.ApplicationDefinition{}, form("db", "1.0.0", "")
	def.Annotations = map[string]string{
		"team": "data", cozyv1.SwitchChartAnnotation: "new", cozyv1.DisableWaitAnnotation: "true",
		cozyv1.RolloutAnnotation: cozyv1.RolloutPaused, cozyv1.ToleratedFailuresAnnotation: "2/1",
	}
	saved.Annotations = map[string]string{cozyv1.SwitchChartAnnotation: "old", cozyv1.InstallTimeoutAnnotation: "1h"}
	want := map[string]string{"team": "data", cozyv1.SwitchChartAnnotation: "new", cozyv1.InstallTimeoutAnnotation: "1h"}
	if got := asSaved(saved).applyTo(def).Annotations; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

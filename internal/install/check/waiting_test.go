package check

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
)

func TestSettingsForKindsThatFluxWaitsFor(t *testing.T) {
	const cancel = " --feature-gates=" + cancelGate + "=true"
	plain := []waitingKind{{kind: "Queue"}}
	for _, c := range []struct {
		args  string
		kinds []waitingKind
		want  []Level
	}{
		{"", nil, nil},
		{"", plain, []Level{Warning, Warning}},
		{"", []waitingKind{{onlyHooks: true}}, []Level{Warning}},
		{"--concurrent=32 --feature-gates=" + helm3Gate + "=true", []waitingKind{{onlyHooks: true}}, []Level{OK}},
		{cancel, plain, []Level{Warning}},
		{"--concurrent=32", plain, []Level{Warning}},
		{"--concurrent=32" + cancel, plain, []Level{OK}},
		{"--concurrent=$(WORKERS)" + cancel, plain, []Level{OK}},
		{"--concurrent=32 --concurrent=8" + cancel, plain, []Level{Warning}},
		{"--concurrent 40 --feature-gates OOMWatch=true," + cancelGate + "=True --feature-gates=ExternalArtifact=true", plain, []Level{OK}},
		{"--concurrent=32" + cancel + "," + cancelGate + "=false", plain, []Level{Warning}},
		{"--concurrent=32" + cancel, []waitingKind{{strategy: "legacy"}}, []Level{Warning}},
		{"--concurrent=32" + cancel + "," + helm3Gate + "=true", plain, []Level{Warning}},
		{"--concurrent=32" + cancel + "," + helm3Gate + "=true", []waitingKind{{strategy: "poller"}}, []Level{OK}},
	} {
		deployment := &appsv1.Deployment{}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Args: strings.Fields(c.args)}}
		wantLevels(t, c, judgeWaiting(deployment, c.kinds), c.want...)
	}
}

func TestRollouts(t *testing.T) {
	for _, c := range []struct {
		reason string
		failed int32
		want   []Level
	}{
		{cozyv1.RolloutReasonComplete, 0, nil},
		{cozyv1.RolloutReasonProgressing, 0, nil},
		{cozyv1.RolloutReasonProgressing, 1, []Level{Warning}},
		{cozyv1.RolloutReasonFailed, 0, []Level{Warning}},
		{cozyv1.RolloutReasonHalted, 1, []Level{Problem}},
	} {
		def := &cozyv1.ApplicationDefinition{Status: cozyv1.ApplicationDefinitionStatus{
			Accepted: &cozyv1.AcceptedDefinition{}, Rollout: &cozyv1.Rollout{Failed: c.failed},
			Conditions: []metav1.Condition{{Type: cozyv1.ConditionRolledOut, Reason: c.reason}},
		}}
		wantLevels(t, c, judgeRollout(def), c.want...)
	}
}

func TestRangesOfCatalogCharts(t *testing.T) {
	for _, c := range []struct {
		source, version string
		want            []Level
	}{
		{catalog.RepositoryName, "1.1.0", nil},
		{catalog.RepositoryName, "1.x", []Level{Warning}},
		{catalog.RepositoryName, "", []Level{Warning}},
		{"own", "1.x", nil},
	} {
		def := &cozyv1.ApplicationDefinition{}
		def.Spec.Release.Chart = &cozyv1.Chart{Version: c.version}
		def.Spec.Release.Chart.SourceRef.Name, def.Spec.Release.Chart.SourceRef.Namespace = c.source, "home"
		wantLevels(t, c, judgeRange(def, "home"), c.want...)
	}
}

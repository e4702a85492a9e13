package flux

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxMessage keeps a condition's message within what its schema allows.
const maxMessage = 20000

// conditioned is any of Flux's objects.
type conditioned interface {
	client.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

func mark(object conditioned, conditionType string, status metav1.ConditionStatus, reason, message string) {
	conditions := object.GetConditions()
	apimeta.SetStatusCondition(&conditions, metav1.Condition{
		Type:               conditionType,
		Status:             status,
		Reason:             reason,
		Message:            strings.ToValidUTF8(message[:min(len(message), maxMessage)], ""),
		ObservedGeneration: object.GetGeneration(),
	})
	object.SetConditions(conditions)
}

func unmark(object conditioned, conditionTypes ...string) {
	conditions := object.GetConditions()
	for _, conditionType := range conditionTypes {
		apimeta.RemoveStatusCondition(&conditions, conditionType)
	}
	object.SetConditions(conditions)
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// valuesDigest is the same for no values and empty values, which Helm's storage does not tell apart.
func valuesDigest(values map[string]any) string {
	if len(values) == 0 {
		return digestOf(nil)
	}
	content, _ := json.Marshal(values) // they were decoded from JSON or YAML
	return digestOf(content)
}

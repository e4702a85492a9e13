package previews

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func secretValue(t *testing.T, namespace, secret, key string) string {
	t.Helper()
	text, err := base64.StdEncoding.DecodeString(get(t, namespace, "secret/"+secret, "{.data."+strings.ReplaceAll(key, ".", `\.`)+"}"))
	if err != nil || len(text) == 0 {
		t.Fatalf("%s has no %s (%v)", secret, key, err)
	}
	return string(text)
}

func TestKafkasCredentialsAreWhatStrimziIsGiven(t *testing.T) {
	admin := newTenant(t, "credentials")
	ns := admin.Namespace
	app := operate(t, admin.Create(t, "Kafka", "a", "{replicas: 1, users: [{name: shop_eu}], external: true, allowFrom: [203.0.113.0/24]}"))
	current := func() map[string]string {
		t.Helper()
		c := admin.Credentials(t, app.Release())
		if secretValue(t, ns, c["username"], "password") != c["password"] || secretValue(t, ns, c["shop_eu.username"], "password") != c["shop_eu.password"] ||
			secretValue(t, ns, "kafka-a-cluster-ca-cert", "ca.crt") != c["ca.crt"] {
			t.Errorf("Strimzi has other passwords or another authority than %v", c)
		}
		return c
	}
	first := current()
	testenv.Eventually(t, func() error {
		return testenv.Lacking(admin.Chandler("credentials", "kafka/a").Run(t).Stdout,
			"service/kafka-a-kafka-bootstrap", "service/kafka-a-kafka-external-bootstrap", first["host"]+":"+first["port"])
	})
	for _, secret := range []string{"kafka-a-cluster-ca", "kafka-a-clients-ca", "kafka-a-authority", "kafka-a-internal", "kafka-a.app"} {
		mentions(t, admin.Kubectl("get", "secret", secret).Fails(t), "Forbidden")
	}

	operate(t, app.Edit(t, "{topics: [{name: t}]}"))
	if got := current(); fmt.Sprint(got) != fmt.Sprint(first) {
		t.Errorf("an edit has changed the credentials from %v to %v", first, got)
	}

	t.Log("a rotation is not done until Strimzi has taken the passwords")
	admin.Chandler("rotate", "kafka/a", "--wait=false").OK(t)
	says(t, app, "KafkaUser kafka-a.app is waiting for its operator")
	operate(t, app)
	if got := current(); got["password"] == first["password"] || got["shop_eu.password"] == first["shop_eu.password"] || got["ca.crt"] != first["ca.crt"] {
		t.Errorf("a rotation has changed the credentials from %v to %v", first, got)
	}

	t.Log("nor a restart or a change of size, until it has replaced the pods")
	admin.Chandler("restart", "kafka/a", "--wait=false").OK(t)
	says(t, app, "Kafka kafka-a is waiting for its operator")
	mentions(t, get(t, ns, "kafkas.kafka.strimzi.io/kafka-a", "{.spec.kafka.template.pod.metadata.annotations}"), "restarted-at")
	says(t, operate(t, app).Edit(t, "{resources: {memory: 3Gi}}"), "Kafka kafka-a is waiting for its operator")

	operate(t, app).Delete(t)
	shows(t, ns, "pods,pvc,services,secrets", "{.items[*].metadata.name}", "")
}

func TestASuspensionStopsAKafkaAndKeepsItsVolumes(t *testing.T) {
	admin := newTenant(t, "unpaid")
	app := operate(t, admin.Create(t, "Kafka", "a", "{replicas: 1, resources: {cpu: 100m, memory: 512Mi}}"))
	volumes := get(t, app.Namespace, "pvc", "{.items[*].metadata.uid}")
	own := apps.App{Env: env, Kind: "Tenant", Namespace: "tenant-root", Name: "unpaid"}.Edit(t, "{suspended: true}").WaitReady(t)
	shows(t, app.Namespace, "pods", "{.items[*].metadata.name}", "")
	says(t, app, "Its tenant is suspended")
	own.Edit(t, "{suspended: false}").WaitReady(t)
	// Strimzi would try again until admission has forgotten the suspension's quota, and operate tries once.
	testenv.Eventually(t, func() error {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{restrictedContainer("main", resource.MustParse("100m"), resource.MustParse("512Mi"))}}}
		pod.Namespace, pod.Name = app.Namespace, "probe"
		return env.Client.Create(t.Context(), pod, client.DryRunAll)
	})
	shows(t, operate(t, app).Namespace, "pvc", "{.items[*].metadata.uid}", volumes)
}

func TestNoEditOfAKafkaLosesMessages(t *testing.T) {
	admin := newTenant(t, "topics")
	const resources = "resources: {cpu: 100m, memory: 512Mi}"
	app := operate(t, admin.Create(t, "Kafka", "a", "{"+resources+", topics: [{name: Orders, retentionHours: 0}, {name: orders, retentionHours: 876000}]}"))
	shows(t, app.Namespace, "kafkatopics", `{.items[?(@.spec.topicName=="Orders")].spec.config.retention\.ms}`, "-1")
	shows(t, app.Namespace, "kafkatopics", `{.items[?(@.spec.topicName=="orders")].spec.config.retention\.ms}`, "3153600000000")
	for spec, want := range map[string]string{
		"{replicas: 1}":              "servers cannot be removed",
		"{size: 5Gi}":                "cannot shrink",
		"{topics: null}":             "set its allowDeletion first",
		"null":                       "set its allowDeletion first",
		"{topics: [{name: orders}]}": "set its allowDeletion first",
		"{topics: [{name: Orders}, {name: orders, partitions: 2}]}":    "partitions cannot be removed",
		"{topics: [{name: Orders}, {name: orders, cleanup: compact}]}": "cleanup cannot change",
	} {
		refusesEdit(t, app, spec, want)
	}
	app.Edit(t, "{topics: [{name: Orders, allowDeletion: true}, {name: orders}]}").Edit(t, "{topics: [{name: orders}]}")
	shows(t, app.Namespace, "kafkatopics", "{.items[*].spec.topicName}", "orders")

	t.Log("growth leaves the controllers as they are")
	admin.Kubectl("scale", "kafka/a", "--replicas=4").OK(t)
	shows(t, app.Namespace, "kafkanodepools", "{range .items[*]}{.spec.replicas}{.spec.roles}{end}", `3["controller","broker"]1["broker"]`)
	refusesEdit(t, admin.Create(t, "Kafka", "b", "{replicas: 1}"), "{replicas: 3}", "cannot grow")

	t.Log("what Strimzi refuses shows")
	operate(t, app).Edit(t, "{topics: [{name: orders, partitions: 9}]}")
	topic := live(t, app, "KafkaTopic")[0]
	report(t, topic, fmt.Sprintf(`{"observedGeneration": %d, "conditions": [{"type": "NotReady", "status": "True", "message": "no room"}]}`, topic.GetGeneration()))
	says(t, app, "is not ready: no room")
}

func TestKafkaAdmitsNobodyWhomTheTenantKeepsOut(t *testing.T) {
	admin := newTenant(t, "listeners")
	for namespace, outside := range map[string]string{admin.Namespace: "", env.Namespace(t): " 203.0.113.0/24"} {
		app := apps.Order(t, env, "Kafka", namespace, "a", "{external: true, allowFrom: [203.0.113.0/24]}")
		var got []string
		for _, l := range field[[]listener](t, live(t, app, "Kafka")[0], "spec", "kafka", "listeners") {
			text := fmt.Sprint(l.Type, " tls=", l.TLS, " ", l.Configuration.LoadBalancerSourceRanges)
			for _, peer := range l.Peers {
				switch {
				case peer.IPBlock != nil:
					text += " " + peer.IPBlock.CIDR
				case peer.NamespaceSelector != nil:
					text += " other namespaces"
				default:
					text += " namespace"
				}
			}
			got = append(got, text)
		}
		if want := "internal tls=true [] namespace; loadbalancer tls=true [203.0.113.0/24] namespace" + outside; strings.Join(got, "; ") != want {
			t.Errorf("in %s: got %q, want %q", namespace, got, want)
		}
	}
}

func TestAKafkaUserHasOnlyTheTopicsThatNameIt(t *testing.T) {
	admin := newTenant(t, "users")
	app := admin.Create(t, "Kafka", "a", "{users: [{name: ann}], topics: [{name: in, readers: [ann]}, {name: out, writers: [ann]}, {name: other}]}")
	rendered(t, app)
	shows(t, app.Namespace, "kafkauser/kafka-a.ann", "{range .spec.authorization.acls[*]}{.resource.name}:{.operations[0]} {end}", "ann-:Read ann-:Write in:Read out:Write ")
}

// The servers would go on running, and being billed.
func TestAKafkaRefusesAPause(t *testing.T) {
	admin := newTenant(t, "unpaused")
	operate(t, admin.Create(t, "Kafka", "a", "{replicas: 1}"))
	const why = "paused: Forbidden: this kind cannot be paused: Strimzi has no setting"
	ordered := admin.Kubectl("create", "-f", "-").Stdin("apiVersion: apps.cozystack.io/v1alpha1\nkind: Kafka\nmetadata: {name: b}\npaused: true")
	for _, request := range []testenv.Cmd{admin.Chandler("pause", "kafka/a", "--wait=false"), ordered} {
		if err := testenv.Lacking(request.Fails(t), why); err != nil {
			t.Error(err)
		}
	}
	// Chandler finds the pods by their owners.
	if err := testenv.Lacking(admin.Chandler("logs", "kafka/a").Fails(t), "simulated"); err != nil {
		t.Error(err)
	}
}

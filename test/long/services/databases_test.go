//go:build long

package services

import (
	"context"
	"fmt"
	"regexp"
	"testing"

	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/service"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

type asker func(context.Context, service.Link, string) (string, error)

// asking returns a function that makes queries in a kind's language.
func asking(r *service.Running, ask asker) func(service.Link, string) tenant.Query {
	return func(link service.Link, sql string) tenant.Query {
		return r.Query(func(ctx context.Context) (string, error) { return ask(ctx, link, sql) })
	}
}

func TestPostgres18(t *testing.T) {
	r := order(t, service.Postgres, `version: "18", replicas: 2`)
	ask, link := asking(r, service.AskPostgres), r.Link()
	must(t, ask(link, "SELECT current_setting('server_version_num')::int / 10000 || ' ' || current_setting('huge_pages')").Is("18 off")())
	r.Write(link)
	r.Kill(r.Pods()...)()
	r.WantWritten(link.At(link.Secret["read-host"]))
	r.Restore(notebook.Backup(t, r.Admin, r.Reference()).Name, "copy", "--set", "replicas=1").WantWorking()
}

func TestAPlainRedisClientWritesAfterAFailover(t *testing.T) {
	r := order(t, service.Redis, "replicas: 2")
	link := r.Link()
	r.Write(link)
	replace := r.Kill(*r.Pod("replica-0").Get(t))
	alone := link
	alone.Servers = 1
	r.Write(alone)
	r.WantWritten(r.SecureLink())
	replace()
	r.WantWorking()

	t.Log("a scale-down takes the master, and then every pod restarts")
	r.Edit("replicas: 1")
	r.WantWorking()
	r.Kill(r.Pods()...)()
	r.WantWorking()
}

// When a node restarts, its pods can swap addresses before DNS knows. A sentinel then has the master under a replica's
// name, and tells it to follow itself, until it has to connect anew.
func TestARedisMasterThatIsToldToFollowItselfMakesSentinelsReconnect(t *testing.T) {
	r := order(t, service.Redis, "replicas: 2")
	r.WantWorking()
	master, password := r.Pod("replica-0"), r.Link().Secret["password"]
	self := master.Name + ".redis-db-pods." + master.Namespace + ".svc"
	command := func(words ...string) tenant.Query { return tenant.Redis(t, master, self, "6379", password, words...) }
	clients, err := command("client", "list")()
	must(t, err)
	sentinels := regexp.MustCompile(`(?m)^id=(\d+) .* name=sentinel-\w+-cmd `).FindAllStringSubmatch(clients, -1)
	if len(sentinels) == 0 {
		t.Fatalf("no sentinel is among the clients:\n%s", clients)
	}

	must(t, command("replicaof", self, "6379").Is("OK")())
	r.Eventually(command("role").Holds("master"))
	for _, sentinel := range sentinels {
		must(t, command("client", "list", "id", sentinel[1]).Is("")())
	}
	r.WantWorking()
}

// Each lookup first waits a second for a name server that is not there, at a free address of the node's own network.
func TestRedisOutlastsARestartOfEveryPodWithSlowDNS(t *testing.T) {
	r := order(t, service.Redis, "replicas: 3")
	r.WantWorking()
	resolver, err := r.Pod("replica-0").Exec(t, "sed", "-n", "s/^nameserver //p", "/etc/resolv.conf")
	must(t, err)
	setDNS := func(fields string) {
		old := r.Pods()
		for _, role := range []string{"replica", "sentinel"} {
			r.Admin.Env.Kubectl(t, "patch", "-n", r.Admin.Namespace, "statefulset", "redis-db-"+role, "--type=merge", "-p", "spec: {template: {spec: {"+fields+"}}}")
		}
		// Of a pod that the rolling update has just removed, kubectl would wait for the successor to go.
		r.Admin.Env.Kubectl(t, "delete", "-n", r.Admin.Namespace, "pods", "--all", "--wait=false")
		for _, pod := range old {
			testenv.Pod{Env: r.Admin.Env, Namespace: pod.Namespace, Name: pod.Name}.WaitReplaced(t, pod.UID)
		}
	}
	setDNS(fmt.Sprintf(`dnsPolicy: None, dnsConfig: {nameservers: [10.244.0.254, %s], searches: [%s.svc.cluster.local, svc.cluster.local, cluster.local],
  options: [{name: ndots, value: "5"}, {name: timeout, value: "1"}]}`, resolver, r.Admin.Namespace))
	for i := range 3 {
		r.Pod(fmt.Sprint("sentinel-", i)).WaitLog(t, "+monitor master")
	}

	t.Log("what the sentinels have saved meanwhile opens, and names the right master")
	setDNS("dnsPolicy: ClusterFirst, dnsConfig: null")
	r.WantWorking()
	r.WaitReady()
}

func TestMySQLUsersAndReplicas(t *testing.T) {
	r := order(t, service.MySQL, `replicas: 2, users: [{name: ann}, {name: bob}, {name: cat}],
  databases: [{name: a_b, owner: ann, readers: [cat]}, {name: axb, owner: bob}]`)
	ask, link := asking(r, service.AskMySQL), r.Link()
	ann, replica := link.As("ann").In("a_b"), link.At(link.Secret["read-host"])
	r.Eventually(r.Writing(ann, "word", "kept").Is(""))
	r.Eventually(r.Reading(replica.As("cat").In("a_b"), "word").Is("kept"))
	must(t, r.Writing(replica.As("ann").In("a_b"), "word", "lost").Refused("read-only")())
	must(t, r.Writing(link.As("cat").In("a_b"), "word", "lost").Refused("denied")())
	for _, stranger := range []service.Link{link.As("bob").In("a_b"), link.In("a_b"), link.As("ann").In("axb"), link.In("mysql")} {
		must(t, ask(stranger, "SELECT 1").Refused("Access denied")())
	}

	t.Log("a user who has left, and a right that has gone, end without a restart")
	r.Edit("users: [{name: ann}, {name: cat}], databases: [{name: a_b, owner: ann}]")
	for _, server := range []service.Link{link, replica} {
		r.Eventually(ask(server.As("bob").In(""), "SELECT 1").Refused("locked"))
		r.Eventually(ask(server.As("cat").In("a_b"), "SELECT 1").Refused("Access denied"))
	}

	t.Log("a replica that has lost its volume copies the primary, and goes on from there")
	pod := *r.Pod("replica-0").Get(t)
	r.DeleteVolume(pod)
	r.Kill(pod)()
	r.Eventually(r.Reading(replica.As("ann").In("a_b"), "word").Is("kept"))
	r.Write(link)
	r.WantWritten(replica)

	t.Log("a primary that has lost its volume does not empty the replica")
	pod = *r.Pod("primary-0").Get(t)
	r.DeleteVolume(pod)
	r.Kill(pod)()
	r.Pod("replica-0").WaitLog(t, "keeping this copy")
	r.WantWritten(replica)
}

func TestMySQLKeepsWhatUsersHaveMade(t *testing.T) {
	r := order(t, service.MySQL, "replicas: 1, users: [{name: ann}], databases: [{name: shop, owner: ann}]")
	ask := asking(r, service.AskMySQL)
	r.Eventually(ask(r.Link().As("ann").In("shop"), `CREATE TABLE prices (n int) WITH SYSTEM VERSIONING; CREATE TABLE log (n int);
CREATE TRIGGER note AFTER UPDATE ON prices FOR EACH ROW INSERT INTO log VALUES (NEW.n); CREATE VIEW total AS SELECT sum(n) FROM log;
CREATE TABLE gone (n int); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone; INSERT INTO prices VALUES (1)`).Is(""))

	t.Log("the trigger and the view outlast their author")
	r.Edit("users: [], databases: [{name: shop, owner: app}]")
	r.Eventually(ask(r.Link().In("shop"), "UPDATE prices SET n = 2").Is(""))
	must(t, ask(r.Link().In("shop"), "SELECT * FROM total").Is("2")())

	t.Log("the broken view stops neither a new replica nor a backup, and both have the history")
	const history = "SELECT group_concat(n ORDER BY n) FROM prices FOR SYSTEM_TIME ALL"
	r.Edit("replicas: 2")
	link := r.Link().In("shop")
	r.Eventually(ask(link.At(link.Secret["read-host"]), history).Is("1,2"))
	restored := r.Restore(notebook.Backup(t, r.Admin, r.Reference()).Name, "copy", "--set", "replicas=1").Link().In("shop")
	for _, link := range []service.Link{restored, link.At(link.Secret["read-host"])} {
		must(t, ask(link, history).Is("1,2")())
		must(t, ask(link, "SELECT * FROM total").Is("2")())
	}
	must(t, ask(restored, "UPDATE prices SET n = 3").Is("")())
}

func TestClickHouseUsersAndTables(t *testing.T) {
	r := order(t, service.ClickHouse, "users: [{name: ann, readOnly: true}]")
	ask, link := asking(r, service.AskClickHouse), r.Link()
	r.Write(link)
	r.WantWritten(link.As("ann"))
	must(t, r.Writing(link.As("ann"), "key", "lost").Refused("readonly")())
	must(t, ask(link.WithLogin("default", ""), "SELECT 1").Refused("401")())

	for _, statement := range []string{
		"CREATE DATABASE `odd name`",
		"CREATE TABLE `odd name`.`it's` (n UInt8, word String, twice UInt16 MATERIALIZED n * 2) ENGINE = MergeTree ORDER BY n",
		"CREATE TABLE `odd name`.empty (n UInt8) ENGINE = MergeTree ORDER BY n",
		"CREATE MATERIALIZED VIEW `odd name`.a_sum ENGINE = SummingMergeTree ORDER BY word AS SELECT word, sum(n) AS total FROM `odd name`.`it's` GROUP BY word",
		"CREATE VIEW `odd name`.a_view AS SELECT sum(total) AS total FROM `odd name`.a_sum",
		"INSERT INTO `odd name`.`it's` VALUES (1, 'a\\0b'), (2, '\\n')",
	} {
		must(t, ask(link, statement).Is("")())
	}
	restored := r.Restore(notebook.Backup(t, r.Admin, r.Reference()).Name, "copy").Link()
	must(t, ask(restored, "SELECT hex(word), twice FROM `odd name`.`it's` ORDER BY n").Is("610062\t2\n0A\t4")())
	must(t, ask(restored, "SELECT total, (SELECT count() FROM `odd name`.empty) FROM `odd name`.a_view").Is("3\t0")())

	r.Edit("users: []")
	r.Eventually(ask(link.As("ann"), "SELECT 1").Refused("401"))
}

func TestFerretDBAnswersNobodyWithoutAPassword(t *testing.T) {
	r := order(t, service.FerretDB, "")
	link := r.Link()
	key, _ := r.Write(link)
	link.URI.User, link.URI.RawQuery = nil, ""
	must(t, r.Reading(link, key).Refused("")())
	must(t, r.Writing(link, key, "spoilt").Refused("")())
	r.WantWorking()
}

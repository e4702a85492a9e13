//go:build long

package redis

import (
	"fmt"
	"testing"
	"time"

	"github.com/chandler-io/chandler/test/internal/redistest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// waitStopped waits until every pod has gone, or has stopped if it is held.
func waitStopped(t *testing.T, r *redistest.Redis) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if running := r.App.Env.Kubectl(t, "get", "pods", "-n", r.App.Namespace, "-o", "name",
			"--selector=app.kubernetes.io/name=redis", "--field-selector=status.phase=Running"); running != "" {
			return fmt.Errorf("still running: %s", running)
		}
		return nil
	})
}

func TestASecondRotationOvertakesTheFirst(t *testing.T) {
	t.Parallel()
	r := order(t, 3)
	r.FailOver()
	writer, first, last := r.StartWriter(), r.Password, r.Pod("replica-2").Get(t)

	release := r.Hold("replica-1") // so that the first cannot end
	second := r.RequestRotation()
	writer.Learn(second)
	r.Pod("replica-2").WaitReplaced(t, last.UID)
	r.WaitStopped("replica-1")
	r.Password = r.RequestRotation()
	writer.Learn(r.Password)
	release()
	r.WaitReady()
	r.WantOnlyPassword(first, second)
	writer.Finish()

	t.Log("failover still works")
	r.Want("OK", r.FailOver(), "set", "after", "1")
	r.WaitEverywhere("1", "get", "after")
}

func TestASingleServerIsRotated(t *testing.T) {
	t.Parallel()
	r := order(t, 1)
	content, old := r.Fill(), r.Password
	r.Do("rotate")
	r.Password = r.Published()
	r.WantOnlyPassword(old)
	r.WantContent(content)
}

func TestARestartAndAPauseLoseNoWrite(t *testing.T) {
	t.Parallel()
	r := order(t, 3)
	r.FailOver()
	writer := r.StartWriter()
	r.Do("restart", "--wait=false")
	r.WaitReady()
	if r.Master() == "replica-0" {
		writer.Finish() // A crash may lose a write.
		r.FailOver()
		writer = r.StartWriter()
	}
	r.Do("pause")
	r.Do("resume")
	writer.Finish()
	r.WantOnlyPassword()
	if r.Published() != r.Password {
		t.Error("the password has changed")
	}
}

func TestAResumeWaitsForTheServerWithTheNewestData(t *testing.T) {
	t.Parallel()
	r := order(t, 2)
	master := r.FailOver()
	r.WaitReplicasKnown()
	releaseReplica, releaseMaster := r.Hold("replica-0"), r.Hold(master)
	r.Stop("replica-0")
	r.Want("OK", master, "set", "last", "1")
	r.Do("pause", "--wait=false")
	waitStopped(t, r)
	r.Do("resume", "--wait=false")
	releaseReplica()

	t.Log("the sentinels see the replica, and give up a failover")
	testenv.Eventually(t, r.On("replica-0", "ping").Is("PONG"))
	logs := r.App.Env.KubectlCmd("logs", "-n", r.App.Namespace, "--selector=app.kubernetes.io/component=sentinel", "--tail=-1",
		"--since-time="+time.Now().Add(2*time.Second).Format(time.RFC3339))
	testenv.Eventually(t, func() error { return testenv.Lacking(logs.Run(t).Stdout, "-failover-abort-no-good-slave") })

	releaseMaster()
	r.WaitReady()
	r.WaitEverywhere("1", "get", "last")
}

// A sentinel saves the master's name in place of each replica's that does not resolve, and refuses a file with two of those.
func TestSentinelsRestartWhileThreeServersHaveNoName(t *testing.T) {
	t.Parallel()
	r := order(t, 3)
	content := r.Fill()
	r.WaitReplicasKnown()
	scale := func(sets, replicas string) {
		r.App.Env.Kubectl(t, "scale", "-n", r.App.Namespace, "statefulsets", sets, "--replicas", replicas)
	}
	for range 2 {
		scale("--all", "0")
		waitStopped(t, r)
		scale(r.App.Release()+"-sentinel", "3")
		for _, sentinel := range redistest.Sentinels {
			r.Pod(sentinel).WaitReady(t)
		}
	}
	scale("--all", "3")
	r.WaitReplicasKnown()
	r.WantContent(content)
}

func TestEarlierChartsAreBackedUpAndUpgraded(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.0.0", "1.2.0"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			r := redistest.Order(t, realNode.Get(t), 2, version)
			content := r.Fill()
			dump := r.Dump("replica-1").OK(t)
			r.Want("OK", r.Master(), "flushall")
			r.Restore("replica-1", dump).OK(t)
			r.WantContent(content)

			writer := r.StartWriter()
			r.Admin.Kubectl("patch", "redis/db", "--type=merge", "-p", `{"appVersion": null}`).OK(t)
			r.WaitReady()
			writer.Finish()
			if app, err := r.App.Get(t); err != nil || app.Status.Version == version || r.Published() != r.Password {
				t.Fatalf("it was not upgraded, or has another password: %v, %v", app, err)
			}
			r.WantOnlyPassword()
			r.Want("1", r.Master(), "del", "written")
			r.WaitEverywhere("0", "exists", "written")
			r.WantContent(content)
		})
	}
}

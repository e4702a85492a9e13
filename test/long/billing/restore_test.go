//go:build long

package billing

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestARestoreOfEtcd(t *testing.T) {
	p := start(t)
	began := time.Now()
	pod := p.run("db")
	before := p.final(p.query(began, p.ledger().Status.CompleteThrough.Time))
	backup := p.CopyEtcd(t)

	// Each round ends the pod, starts another, gets a final bill, and puts the same backup back.
	round := func(restore func(issued bill)) {
		p.end(pod)
		ended := time.Now()
		p.run("lost")
		issued := p.final(p.query(began, ended.Add(time.Second)))
		restore(issued)
		restored := time.Now()
		metered.Complete(t, p.Env, restored)
		_, command, _ := strings.Cut(p.awaitRefusal(issued, "etcd has been restored from a backup, so"), "kubectl ")
		p.expectSame(before, p.final(before.query).report)

		after := p.final(p.query(time.Now(), time.Now().Add(time.Second))).report
		if len(after.Consumers) != 1 || after.Consumers[0].Workload != "db" {
			t.Errorf("the cluster has only the pod db, and the consumers are %+v", after.Consumers)
		}
		p.Kubectl(t, strings.Fields(command)...)
		gaps := p.final(issued.query).report.Gaps
		if !slices.ContainsFunc(gaps, func(g billingv1.Gap) bool { return g.Reason == billingv1.GapEtcdRestored }) {
			t.Errorf("once the restore is accepted, the gaps are %+v", gaps)
		}
	}

	t.Log("the controller and the server run on")
	round(func(issued bill) {
		p.RestoreEtcd(t, backup)
		p.awaitRefusal(issued, "etcd has been restored")
	})

	t.Log("the controller is down during the restore, and the store is down when it starts, twice")
	round(func(issued bill) {
		p.Crash(t, "controller")
		p.RestoreEtcd(t, backup)
		p.awaitRefusal(issued, "wait for the controller to start")
		p.Stop(t, store)
		p.Start(t, "controller")
		metered.Complete(t, p.Env, time.Now())
		p.Restart(t, "controller")
		p.Start(t, store)
	})
}

func TestAStoreThatIsRestoredFromTheSameDay(t *testing.T) {
	p := start(t)
	began := time.Now()
	pod := p.run("db")
	p.awaitEmptyOutbox()
	data, backup := filepath.Join(p.Dir, "data", store), t.TempDir()
	p.Stop(t, store)
	metered.Must(t, os.CopyFS(backup, os.DirFS(data)))
	p.Start(t, store)

	p.end(pod)
	issued := p.final(p.query(began, time.Now()))
	testenv.Eventually(t, func() error {
		if notes, err := usage.NotesOf(p.ledger()); err != nil || notes.Delivered == nil {
			return errors.Join(err, errors.New("the ledger names no delivered record"))
		}
		return nil
	})
	p.Stop(t, store)
	metered.Must(t, errors.Join(os.RemoveAll(data), os.CopyFS(data, os.DirFS(backup))))
	p.Start(t, store)
	p.awaitRefusal(issued, "it has lost the records of")

	t.Log("newer records do not hide the loss")
	metered.Ledger(t, p.Env, func(s chandlerv1.LedgerStatus) bool { return len(s.Absences) == 1 && s.Stores[0].Error != "" })
	p.awaitRefusal(issued, "status.absences")
}

// deleteSeries does to some series what the loss of their node does in a cluster without replication.
func (p platform) deleteSeries(selector string) {
	response, err := http.PostForm(p.URL(store)+"/api/v1/admin/tsdb/delete_series", url.Values{"match[]": {selector}})
	metered.Must(p.t, err)
	metered.Must(p.t, response.Body.Close())
	if response.StatusCode != http.StatusNoContent {
		p.t.Fatalf("deleting %s: %s", selector, response.Status)
	}
}

func TestAStoreThatLosesSomeSeries(t *testing.T) {
	p := start(t)
	kept, lost := p.run("kept"), p.run("lost")

	// Make it look as if the controller had been down since yesterday morning.
	p.Stop(t, "controller")
	today := time.Unix(usage.Midnight(time.Now().Unix()), 0).UTC()
	yesterday := today.AddDate(0, 0, -1)
	for _, name := range []string{"pod-kept", "pod-lost"} {
		metered.Patch(t, p.Env, metered.Workload(t, p.Env, p.tenant, name, nil), fmt.Sprintf(`{"status": {"segment": {"start": %d}}}`, yesterday.Unix()))
	}
	metered.Patch(t, p.Env, p.ledger(), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}},
		"status": {"meteringSince": %[3]q, "completeThrough": %[3]q, "archivedThrough": %[3]q, "markedThrough": %[3]q}}`,
		usage.AcceptedAnnotation, today.AddDate(0, 0, 2).Format(time.RFC3339), yesterday.Format(time.RFC3339)))
	p.Start(t, "controller")
	metered.Ledger(t, p.Env, func(s chandlerv1.LedgerStatus) bool { return !s.ArchivedThrough.Time.Before(today) })
	p.end(kept)
	p.end(lost)
	p.awaitEmptyOutbox()

	whole, one := p.query(yesterday, today), p.query(yesterday.Add(time.Hour), yesterday.Add(2*time.Hour))
	one.Workload = "lost"
	bills := []bill{p.final(whole), p.final(one)}
	if len(bills[0].report.Consumers) != 2 || len(bills[1].report.Consumers) != 1 {
		t.Fatalf("the bills are %+v", bills)
	}
	for _, selector := range []string{`chandler_usage_segment{workload="lost"}`, `chandler_usage_tally`} {
		p.deleteSeries(selector)
		for _, issued := range bills {
			p.awaitRefusal(issued, "it has lost the records of "+yesterday.Format(time.DateOnly))
		}
	}
}

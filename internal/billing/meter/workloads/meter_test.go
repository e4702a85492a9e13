package workloads

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const (
	hour   = 3600
	origin = 20_000 * usage.Day
)

// story gives a Tracker events at chosen times. It starts no worker, so it needs no API server, and
// every record stays on its entry.
type story struct {
	*Tracker
	t     *testing.T
	clock int64
}

func newStory(t *testing.T) *story {
	s := &story{t: t, Tracker: New(nil, nil, Options{Metering: true, VCPURatio: decimal.NewFromInt(1)})}
	s.now = func() int64 { return origin + s.clock }
	t.Cleanup(s.workloadQueue.ShutDown)
	t.Cleanup(s.monitorQueue.ShutDown)
	s.setNamespace(namespaceFacts{name: "ns", tenant: true})
	return s
}

func (s *story) start(floor int64) {
	if err := s.begin(origin+floor, 0); err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) see(at int64, pod *corev1.Pod) {
	s.clock = at
	s.setSource(reducePod(pod), true)
}

func (s *story) seeGo(at int64, pod *corev1.Pod) {
	s.clock = at
	s.sourceGone(reducePod(pod))
}

// left is the Workload that an earlier controller left for a pod that it had metered since time 0.
func (s *story) left(pod *corev1.Pod, deletedAt *metav1.Time) {
	earlier := newStory(s.t)
	earlier.start(0)
	earlier.see(0, pod)
	key := reducePod(pod).key()
	w := earlier.plan(earlier.lookup(key), earlier.now()).object
	w.DeletionTimestamp = deletedAt
	s.setStored(key, w)
}

// bill returns the CPU-seconds of each kind in the first two days.
func (s *story) bill() string {
	b := report.NewBuilder(billingv1.Query{GroupBy: billingv1.ByKind, StartTimestamp: billingv1.NewTime(at(0).Time), EndTimestamp: billingv1.NewTime(at(48 * hour).Time)})
	for e := range s.entries {
		records := e.closed
		if e.open != nil {
			records = append(records, usage.Record(*e.open, 0, s.now()))
		}
		for _, r := range records {
			if err := b.Add(r); err != nil {
				s.t.Fatal(err)
			}
		}
	}
	built, err := b.Build(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	var parts []string
	for _, c := range built.Consumers {
		parts = append(parts, strings.TrimPrefix(c.Kind+":", "unmonitored:")+c.Consumptions[0].ResourceSeconds)
	}
	return strings.Join(parts, " ")
}

func at(second int64) *metav1.Time { return &metav1.Time{Time: time.Unix(origin+second, 0)} }

func requests(cpu string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}}
}

// scheduled returns a pod of one CPU that was created at time 0.
func scheduled(second int64, changes ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: types.UID(fmt.Sprint(second)), CreationTimestamp: *at(0), Labels: map[string]string{"app": "db"}},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "c", Resources: requests("1")}}},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: *at(second)},
		}},
	}
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func unscheduled(p *corev1.Pod) { p.Spec.NodeName, p.Status.Conditions = "", nil }

func evicted(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }

func exited(second int64) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Status.Phase = corev1.PodSucceeded
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "c", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: *at(second)}}}}
	}
}

func deleted(second, grace int64, finalizers ...string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.DeletionTimestamp, p.DeletionGracePeriodSeconds, p.Finalizers = at(second), &grace, finalizers
	}
}

func sized(spec, status string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Spec.Containers[0].Resources = requests(spec)
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "c", Resources: ptr.To(requests(status))}}
	}
}

func dbMonitor(name string, created int64) *monitor {
	return reduceMonitor(&cozyv1.WorkloadMonitor{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, CreationTimestamp: *at(created)},
		Spec:       cozyv1.WorkloadMonitorSpec{Kind: name, Selector: map[string]string{"app": "db"}},
	})
}

func TestBills(t *testing.T) {
	withSidecar := func(p *corev1.Pod) {
		p.Spec.Containers[0].Resources = requests("500m")
		p.Spec.InitContainers = []corev1.Container{{Resources: requests("100m"), RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)}}
	}
	strand := func(s *story) { s.see(0, scheduled(0)); s.see(10, scheduled(0, deleted(40, 30))) }
	for _, c := range []struct {
		name, want string
		tell       func(*story)
	}{
		{"a container and a sidecar for an hour", "2160", func(s *story) { s.see(0, scheduled(0, withSidecar)); s.clock = hour }},
		{"pulling its image for an hour", "3600", func(s *story) { s.see(0, scheduled(0)); s.clock = hour }},
		{"never scheduled", "", func(s *story) { s.see(0, scheduled(0, unscheduled)); s.see(hour, scheduled(0, unscheduled, evicted)) }},
		{"five seconds, both ends seen late", "5", func(s *story) {
			s.see(0, scheduled(10, unscheduled))
			s.see(17, scheduled(10))
			s.seeGo(18, scheduled(10, deleted(15, 0)))
		}},
		{"evicted after an hour and kept for a day", "3600", func(s *story) {
			s.see(0, scheduled(0))
			s.see(hour, scheduled(0, evicted))
			s.see(2*hour, scheduled(0, evicted))
			s.seeGo(25*hour, scheduled(0, evicted))
		}},
		{"one name from 12 to 17 and from 19 to 22", "28800", func(s *story) {
			s.see(12*hour, scheduled(12*hour))
			s.seeGo(17*hour, scheduled(12*hour))
			s.see(19*hour, scheduled(19*hour))
			s.seeGo(22*hour, scheduled(19*hour))
		}},
		{"gone before its deadline", "12", func(s *story) {
			s.see(0, scheduled(0))
			s.see(10, scheduled(0, deleted(40, 30)))
			s.seeGo(12, scheduled(0, deleted(40, 30)))
		}},
		{"held by a finalizer past its deadline", "10", func(s *story) { s.see(0, scheduled(0)); s.seeGo(50, scheduled(0, deleted(10, 0, "a.io/b"))) }},
		{"the watermark passes its deadline", "40", func(s *story) { strand(s); s.clock = hour; s.Seal(s.now()) }},
		{"the watermark is short of its deadline", "30", func(s *story) { strand(s); s.clock = 30; s.Seal(s.now()) }},
		{"its lost node is deleted", "40", func(s *story) { strand(s); s.seeGo(hour, scheduled(0, deleted(hour, 0))) }},
		{"its lost node returns", "40", func(s *story) { strand(s); s.see(hour, scheduled(0, deleted(40, 30), exited(hour))) }},
		{"finished before its deadline, and reported after it", "38", func(s *story) {
			strand(s)
			s.clock = 41
			s.Seal(origin + 36)
			s.see(42, scheduled(0, deleted(40, 30), exited(38)))
		}},
		{"deleted again after its deadline", "40", func(s *story) {
			strand(s)
			s.see(hour, scheduled(0, deleted(hour+1, 1)))
			s.clock = 2 * hour
		}},
		{"its grace period is shortened, and it runs on", "40", func(s *story) {
			strand(s)
			s.see(11, scheduled(0, deleted(15, 5)))
			s.clock = hour
			s.Seal(s.now())
		}},
		{"its grace period is shortened, and it ends", "15", func(s *story) {
			strand(s)
			s.see(11, scheduled(0, deleted(15, 5)))
			s.see(16, scheduled(0, deleted(15, 5), exited(15)))
		}},
		{"a monitor is seen after its deadline", "40", func(s *story) {
			strand(s)
			s.clock = 50
			s.setMonitor(dbMonitor("a", 20))
			s.Seal(s.now())
		}},
		{"its role changes between its end and the report of that", "12", func(s *story) {
			strand(s)
			s.clock = 14
			s.setMonitor(dbMonitor("a", 14))
			s.see(15, scheduled(0, deleted(40, 30), exited(12)))
		}},
		{"a deadline that has overflowed", "3600", func(s *story) {
			s.see(0, scheduled(0))
			s.see(10, scheduled(0, deleted(10, 18_446_744_074)))
			s.clock = hour
			s.Seal(s.now())
		}},
		{"the container's end is reported late", "60", func(s *story) { s.see(0, scheduled(0)); s.see(63, scheduled(0, exited(60))) }},
		{"the node's clock is ahead", "63", func(s *story) { s.see(0, scheduled(0)); s.see(63, scheduled(0, exited(900))) }},
		{"the node's clock is behind", "", func(s *story) { s.see(20, scheduled(20)); s.see(63, scheduled(20, exited(5))) }},
		{"a late fact cannot change final time", "100", func(s *story) {
			s.see(0, scheduled(0))
			s.Seal(origin + 100)
			s.see(200, scheduled(0, exited(60)))
		}},
		{"shrinking counts once the node has done it", "50", func(s *story) {
			s.see(0, scheduled(0, sized("2", "2")))
			s.see(10, scheduled(0, sized("1", "2")))
			s.see(20, scheduled(0, sized("1", "1")))
			s.clock = 30
		}},
		{"monitors come and go", "a:10 b:30 20", func(s *story) {
			s.see(0, scheduled(0))
			s.clock = 12
			s.setMonitor(dbMonitor("b", 10))
			s.setMonitor(dbMonitor("a", 10))
			s.clock = 40
			s.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "b"})
			s.see(50, scheduled(0, func(p *corev1.Pod) { p.Labels = nil }))
			s.clock = 60
		}},
		{"outside a tenant, a monitor that is seen after its pod", "a:7", func(s *story) {
			s.setNamespace(namespaceFacts{name: "ns"})
			s.see(3, scheduled(3))
			s.clock = 10
			s.setMonitor(dbMonitor("a", 1))
		}},
	} {
		s := newStory(t)
		s.start(0)
		if c.tell(s); s.bill() != c.want {
			t.Errorf("%s: billed %q CPU-seconds, want %q", c.name, s.bill(), c.want)
		}
	}
}

// In each case, usage was final through second 100, and a new controller starts at second 1000.
func TestBillsAcrossARestart(t *testing.T) {
	for _, c := range []struct {
		name, want string
		before     *corev1.Pod
		markedAt   *metav1.Time
		found      *corev1.Pod
	}{
		{"still running", "1000", scheduled(0), nil, scheduled(0)},
		{"its Workload was deleted", "1000", scheduled(0), at(300), scheduled(0)},
		{"deleted", "300", scheduled(0), at(300), nil},
		{"finished", "400", scheduled(0), nil, scheduled(0, exited(400))},
		{"replaced under its name", "800", scheduled(0), at(300), scheduled(500)},
		{"born", "500", nil, nil, scheduled(500)},
		{"born and finished", "200", nil, nil, scheduled(500, exited(700))},
		{"evicted before", "", nil, nil, scheduled(0, evicted)},
		{"running before, with no Workload", "900", nil, nil, scheduled(0)},
		{"its deadline passed", "200", scheduled(0), nil, scheduled(0, deleted(200, 30))},
		{"its deadline passed, and then it was removed", "200", scheduled(0, deleted(200, 120)), at(300), nil},
		{"its deadline passed, and then it was replaced", "700", scheduled(0, deleted(200, 120)), at(300), scheduled(500)},
		{"its deadline passed, and then it was deleted again", "200", scheduled(0, deleted(200, 120)), nil, scheduled(0, deleted(900, 1))},
		{"its deadline passed, and then it finished", "200", scheduled(0), nil, scheduled(0, deleted(200, 30), exited(400))},
		{"replaced by one with a later deadline", "500", scheduled(0, deleted(200, 120)), nil, scheduled(500, deleted(800, 30))},
		{"its deadline lies in final time", "100", scheduled(0), nil, scheduled(0, deleted(40, 30))},
		{"born, and its deadline passed", "100", nil, nil, scheduled(500, deleted(600, 30))},
		{"born, and finished before its deadline", "80", nil, nil, scheduled(500, deleted(600, 30), exited(580))},
		{"its deadline passed before, with no Workload", "", nil, nil, scheduled(0, deleted(40, 30))},
	} {
		s := newStory(t)
		if c.before != nil {
			s.left(c.before, c.markedAt)
		}
		if s.clock = 1000; c.found != nil {
			s.setSource(reducePod(c.found), false)
		}
		s.start(100)
		if s.Seal(s.now()); s.bill() != c.want {
			t.Errorf("%s: billed %q CPU-seconds, want %q", c.name, s.bill(), c.want)
		}
	}
}

func TestTheWatermarkWaitsForUnwrittenChanges(t *testing.T) {
	s := newStory(t)
	s.start(5)
	s.see(10, scheduled(10))
	expect := func(when string, floor, want int64) {
		t.Helper()
		if complete, _ := s.Seal(origin + floor); complete != origin+want {
			t.Errorf("%s: complete through %d, want %d", when, complete-origin, want)
		}
	}
	expect("before the Workload exists", 20, 5)
	key := reducePod(scheduled(10)).key()
	w := s.plan(s.lookup(key), s.now()).object
	s.setStored(key, w)
	expect("once it does", 30, 30)
	w = w.DeepCopy()
	w.DeletionTimestamp = at(31)
	s.setStored(key, w)
	expect("while it is being replaced", 40, 30)
}

func TestTheWatermarkWaitsForADeadlineToBeWritten(t *testing.T) {
	s := newStory(t)
	pod := scheduled(0, deleted(40, 30))
	s.left(pod, nil)
	s.see(20, pod)
	s.start(15)
	for _, now := range []int64{30, 50, 60} {
		s.clock = now
		if complete, _ := s.Seal(s.now()); complete != origin+30 {
			t.Errorf("at %d: complete through %d, want 30", now, complete-origin)
		}
	}
}

// Package workloads keeps a Workload for each pod, claim and load balancer that is monitored or
// belongs to a tenant, counts the replicas of monitors, and cuts what Workloads hold into segments.
//
// # Words
//
//	source     a pod, claim, Service, completed backup or application's plan
//	role       the kind, type and application that a source is billed as
//	segment    a span in which a source held the same resources in the same role
//	record     a statement that a segment lasted at least until some time
//	entry      all that is known about one Workload name: its source, its segments and the stored Workload
//	feed       the list and watch of one resource; see package feed
//	floor      the earliest time that a change can still be given
//	settled    an entry whose Workload and records in etcd say what the entry says
//	watermark  the time before which usage is final: the floor, or earlier while an entry is unsettled
//
// # Timeline
//
// Three kinds of goroutine share the Tracker's lock. Feeds apply each event to its entry at once, so
// none is merged with a later one. Workers write entries to etcd. The meter's loop moves the floor.
// For a pod that is scheduled at second 100 and ends at 160:
//
//	100  feed    setSource opens a segment. The entry is unsettled.
//	100  worker  creates the Workload, with the segment and a finalizer.
//	100  feed    setStored sees that Workload. The entry is settled.
//	107  loop    Confirm proves that all events before 107 have been handled. Seal moves the floor to
//	             102, which leaves a kubelet five seconds to tell of an end. The watermark is 102.
//	162  feed    The pod's status says that it ended at 160. The floor is 157, so the segment closes at
//	             160. Had the news come when the floor was 165, it would close at 165.
//	162  worker  appends the record to the outbox, and only then takes the segment and the finalizer off
//	             the Workload. Until a feed has seen that, the watermark stays at 157.
//	169  loop    The watermark is 164, and a report up to 160 is final.
//
// So at any moment the Workloads, the outbox and the stores hold all usage before the watermark. After a
// crash, adopt rebuilds each entry from its Workload, with the last watermark as the floor. A record may
// then be written twice, and readers count it once. After midnight, Archive records the past day of each
// open segment, so that a store holds all of a day even if its pods run for months.
package workloads

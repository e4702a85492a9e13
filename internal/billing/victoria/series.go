package victoria

import (
	"errors"
	"fmt"
	"strings"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const (
	metricPrefix  = "chandler_usage_"
	segmentMetric = metricPrefix + string(chandlerv1.SubjectSegment)
	gapMetric     = metricPrefix + string(chandlerv1.SubjectGap)
	dayMetric     = metricPrefix + string(chandlerv1.SubjectDay)
	// tallyMetric has a day's tally as its value. In a label, that would make a series for each tenant and day.
	tallyMetric = metricPrefix + usage.Tallied
)

// series is a line of VictoriaMetrics' import and export format. A record has one sample for each
// day that it touches: the timestamp is the day's midnight, and the value is the second of that day at
// which the record ends. Amounts stay in a label, where no float touches them.
type series struct {
	Metric     labels  `json:"metric"`
	Values     []int64 `json:"values"`
	Timestamps []int64 `json:"timestamps"`
}

type labels struct {
	Name        string `json:"__name__"`
	Format      int32  `json:"format,string"`
	Start       int64  `json:"start,string"`
	Tenant      string `json:"tenant,omitempty"`
	Ancestors   string `json:"ancestors,omitempty"`
	Application string `json:"application,omitempty"`
	Source      string `json:"source,omitempty"`
	Workload    string `json:"workload,omitempty"`
	UID         string `json:"uid,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Type        string `json:"type,omitempty"`
	Resources   string `json:"resources,omitempty"`
	Covered     bool   `json:"covered,omitempty,string"`
	Synthetic   bool   `json:"synthetic,omitempty,string"`
}

func toSeries(r chandlerv1.UsageRecord) series {
	if usage.IsTally(&r) {
		seconds, _ := usage.SecondsOf(&r) // a malformed tally counts as none, which its closing marker shows
		return series{
			Metric: labels{Name: tallyMetric, Format: r.Format, Tenant: r.Tenant, Ancestors: r.Ancestors},
			Values: []int64{seconds}, Timestamps: []int64{r.From * 1000},
		}
	}
	s := series{Metric: labels{
		Name: metricPrefix + string(r.Subject), Format: r.Format, Start: r.Start,
		Tenant: r.Tenant, Ancestors: r.Ancestors, Application: r.Application, Source: r.Source, Workload: r.Workload,
		UID: r.UID, Kind: r.Kind, Type: r.Type, Resources: r.Resources, Covered: r.Covered, Synthetic: r.Synthetic,
	}}
	for day := usage.Midnight(r.From); day < r.End; day += usage.Day {
		s.Timestamps = append(s.Timestamps, day*1000)
		s.Values = append(s.Values, min(r.End-day, usage.Day))
	}
	return s
}

// records yields one record for each run of days that follow each other.
func (s *series) records(yield func(chandlerv1.UsageRecord) error) error {
	m := s.Metric
	subject, ours := strings.CutPrefix(m.Name, metricPrefix)
	if !ours || len(s.Values) != len(s.Timestamps) || len(s.Values) == 0 {
		return errors.New("a line of the export is no usage record")
	}
	r := chandlerv1.UsageRecord{Subject: chandlerv1.Subject(subject), Segment: chandlerv1.Segment{
		Format: m.Format, Start: m.Start,
		Tenant: m.Tenant, Ancestors: m.Ancestors, Application: m.Application, Source: m.Source, Workload: m.Workload,
		UID: m.UID, Kind: m.Kind, Type: m.Type, Resources: m.Resources, Covered: m.Covered, Synthetic: m.Synthetic,
	}}
	if err := usage.CheckFormat(r.Segment); err != nil {
		return err
	}
	if m.Name == tallyMetric {
		return s.tallies(yield)
	}
	for i, second := range s.Values {
		day := s.Timestamps[i] / 1000
		if day < 0 || s.Timestamps[i]%(usage.Day*1000) != 0 || second < 1 || second > usage.Day || day+second <= r.Start {
			return fmt.Errorf("a usage record has the impossible sample %d at %d", second, s.Timestamps[i])
		}
		from := max(day, r.Start)
		if i > 0 && from >= r.From && from <= r.End {
			r.End = max(r.End, day+second)
			continue
		}
		if i > 0 {
			if err := yield(r); err != nil {
				return err
			}
		}
		r.From, r.End = from, day+second
	}
	return yield(r)
}

func (s *series) tallies(yield func(chandlerv1.UsageRecord) error) error {
	owner := usage.Owner{Tenant: s.Metric.Tenant, Ancestors: s.Metric.Ancestors}
	for i, seconds := range s.Values {
		if s.Timestamps[i] < 0 || s.Timestamps[i]%(usage.Day*1000) != 0 {
			return fmt.Errorf("a day's tally has the impossible sample %d at %d", seconds, s.Timestamps[i])
		}
		if err := yield(usage.TallyMarker(owner, s.Timestamps[i]/1000, seconds)); err != nil {
			return err
		}
	}
	return nil
}

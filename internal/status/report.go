package status

import (
	"cmp"
	"errors"
	"slices"

	"github.com/chandler-io/chandler/internal/terminal"
)

// Report is the answer to a Query.
type Report struct {
	Applications []Summary  `json:"applications"`
	Unlisted     []Unlisted `json:"unlisted,omitempty"`

	query       Query
	listedKinds int
}

// Unlisted is a kind whose applications are missing from a report.
type Unlisted struct {
	// Kind is empty where discovery failed, and so the kinds are not known.
	Kind  string `json:"kind,omitempty"`
	Error string `json:"error"`

	forbidden bool
}

// arrange filters and sorts the applications, and makes all text that the cluster chose safe to print.
func (r *Report) arrange() {
	slices.SortFunc(r.Applications, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	if r.query.OnlyBroken {
		r.Applications = slices.DeleteFunc(r.Applications, func(s Summary) bool { return !s.Broken })
		slices.SortStableFunc(r.Applications, func(a, b Summary) int { return a.Since.Compare(b.Since) })
	}
	for i := range r.Applications {
		s := &r.Applications[i]
		s.Name, s.Reason, s.Message = terminal.Line(s.Name), terminal.Line(s.Reason), terminal.Line(s.Message)
	}
	for i := range r.Unlisted {
		r.Unlisted[i].Error = terminal.Line(r.Unlisted[i].Error)
	}
}

// Err returns an error if the report lacks applications that the user may see, or if they may see no kind at all.
// That some kinds are closed to a tenant is usual.
func (r *Report) Err() error {
	switch {
	case slices.ContainsFunc(r.Unlisted, func(u Unlisted) bool { return !u.forbidden }):
		return errors.New("the list is incomplete; try again, or have the platform's administrator run chandler check")
	case len(r.Unlisted) > 0 && r.listedKinds == 0:
		return errors.New("you may list no kind of application " + r.scope() + "; choose one of your namespaces with --namespace")
	}
	return nil
}

// Notes returns what a reader must know beside the applications: which kinds are missing, or that there are none.
func (r *Report) Notes() (notes []string) {
	for _, u := range r.Unlisted {
		notes = append(notes, "warning: cannot list "+cmp.Or(u.Kind, "some kinds")+": "+u.Error)
	}
	if len(r.Applications) > 0 || (len(r.Unlisted) > 0 && r.listedKinds == 0) {
		return notes
	}
	note := "No applications found"
	if r.query.OnlyBroken {
		note = "No broken applications found"
	}
	if r.query.Reference != "" {
		note += " for " + r.query.Reference
	}
	note += " " + r.scope()
	if len(r.Unlisted) > 0 {
		note += ", among the kinds that could be listed"
	}
	return append(notes, note+".")
}

func (r *Report) scope() string {
	if r.query.Namespace == "" {
		return "across all namespaces"
	}
	return "in namespace " + r.query.Namespace
}

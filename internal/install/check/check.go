// Package check finds what keeps Chandler from working in a cluster, and says how to mend it. It changes nothing.
package check

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/chandler-io/chandler/internal/kube"
)

// Level says how bad a finding is.
type Level string

// The levels. Only a Problem makes a check fail.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one fact about a cluster.
type Finding struct {
	Level Level
	// Fact is what was seen, and Remedy what to do about it.
	Fact, Remedy string
}

// Findings are what one or more checks found.
type Findings []Finding

func ok(format string, args ...any) Findings {
	return Findings{{Level: OK, Fact: fmt.Sprintf(format, args...)}}
}

func (f *Findings) add(level Level, remedy, format string, args ...any) {
	*f = append(*f, Finding{Level: level, Fact: fmt.Sprintf(format, args...), Remedy: remedy})
}

// or returns the findings, or if there are none, that all is well.
func (f Findings) or(format string, args ...any) Findings {
	if len(f) > 0 {
		return f
	}
	return ok(format, args...)
}

// Problems returns the findings that are problems.
func (f Findings) Problems() Findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding Finding) bool { return finding.Level != Problem })
}

// Print writes the findings, and returns an error if any is a problem.
func (f Findings) Print(w io.Writer) error {
	for _, finding := range f {
		// Facts quote messages from the cluster, which must not send escape sequences to the terminal.
		fact := strings.Join(strings.FieldsFunc(finding.Fact, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
		fmt.Fprintf(w, "%-8s %s\n", finding.Level, fact)
		if finding.Remedy != "" {
			fmt.Fprintf(w, "%-8s fix: %s\n", "", finding.Remedy)
		}
	}
	if count := len(f.Problems()); count > 0 {
		return fmt.Errorf("found %d problem(s)", count)
	}
	return nil
}

// Cluster is a cluster to examine.
type Cluster struct {
	*kube.Clients
	// Namespace is Chandler's own.
	Namespace string
}

type probe struct {
	subject string
	run     func(context.Context) (Findings, error)
}

func run(ctx context.Context, probes ...probe) Findings {
	var all Findings
	for _, p := range probes {
		found, err := p.run(ctx)
		all = append(all, found...)
		if err != nil {
			all.add(Problem, "run this as a user who can read the whole cluster", "could not check %s: %v", p.subject, err)
		}
	}
	return all
}

// Prerequisites examines what must be there before an install.
func (c Cluster) Prerequisites(ctx context.Context) Findings {
	return run(ctx, probe{"Kubernetes", c.kubernetes}, probe{"Flux's CRDs", c.fluxAPIs})
}

// Examine examines everything. It leaves out what could only repeat an earlier problem.
func (c Cluster) Examine(ctx context.Context) Findings {
	all := c.Prerequisites(ctx)
	if len(all.Problems()) > 0 {
		return all
	}
	all = append(all, run(ctx, probe{"Flux's controllers", c.fluxControllers})...)
	installed := run(ctx, probe{"the install", c.installed})
	all = append(all, installed...)
	if len(installed.Problems()) > 0 {
		return all
	}
	return append(all, run(ctx,
		probe{"Chandler's pods", c.deployments},
		probe{"APIServices", c.apiServices},
		probe{"admission webhooks", c.webhooks},
		probe{"the catalog", c.catalog},
		probe{"definitions", c.definitions},
		probe{"what kinds require", c.requirements},
		probe{"what Flux waits for", c.waiting},
		probe{"releases", c.releases},
		probe{"usage stores", c.stores},
		probe{"backups", c.backups},
	)...)
}

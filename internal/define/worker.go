package define

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
)

// A chart's templates are a program, and its schema's references can multiply. Go can neither stop a
// goroutine nor recover from running out of memory, so both are worked on in a second process: the worker.
const (
	maxWorkerMemory = 1 << 30
	maxWorkerTime   = 5 * time.Minute
)

var (
	errWorkerMemory = fmt.Errorf("its templates or its schema need more than the limit of %d GiB of memory", maxWorkerMemory>>30)
	errWorkerTime   = fmt.Errorf("its templates and its schema take longer than the limit of %s", maxWorkerTime)
	// outOfMemory matches the last words of watchMemory, and those of Go's runtime if it gives up first.
	outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow`)
)

// job is what the worker reads, as a gob. Both ends are the same program, so the format has no version.
type job struct {
	Files []*archive.BufferedFile
	// Definition and Offer are JSON, since they hold values of any type.
	Definition, Offer []byte
}

// outcome is what the worker writes, as JSON.
type outcome struct {
	Definition *cozyv1.ApplicationDefinition
	Notes      []schema.Note
	Error      string
}

// inWorker is work, done by a command that calls Work.
func (d *draft) inWorker(ctx context.Context, command []string, offer offer) error {
	input, err := d.encodeJob(offer)
	if err != nil {
		return err
	}
	output, err := runWorker(ctx, command, input)
	if err != nil {
		return fmt.Errorf("chart %s: %w", d.chart.Name(), err)
	}
	var result outcome
	if err := json.Unmarshal(output, &result); err != nil {
		return fmt.Errorf("reading the worker's answer: %w", err)
	}
	if result.Error != "" {
		return errors.New(result.Error)
	}
	*d.def, d.notes = *result.Definition, append(d.notes, result.Notes...)
	return nil
}

func (d *draft) encodeJob(offer offer) (io.Reader, error) {
	var j job
	for _, file := range d.chart.Raw {
		j.Files = append(j.Files, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	var err error
	if j.Definition, err = json.Marshal(d.def); err != nil {
		return nil, err
	}
	if j.Offer, err = json.Marshal(offer); err != nil {
		return nil, err
	}
	input := &bytes.Buffer{}
	return input, gob.NewEncoder(input).Encode(j)
}

func runWorker(ctx context.Context, command []string, input io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWorkerTime, errWorkerTime)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = input, &stderr
	output, err := cmd.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case outOfMemory.Match(stderr.Bytes()):
		return nil, errWorkerMemory
	}
	return nil, fmt.Errorf("the process that renders it failed: %w: %.2000s", err, stderr.Bytes())
}

// Work is the whole life of the worker: it reads one job and writes its outcome. It ends the process if that
// passes the limit on memory.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	go watchMemory()
	time.AfterFunc(2*maxWorkerTime, func() { os.Exit(1) }) // in case the process that waits for it was killed
	var j job
	if err := gob.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	chart, err := loader.LoadFiles(j.Files)
	if err != nil {
		return err
	}
	d := draft{def: &cozyv1.ApplicationDefinition{}, chart: chart}
	var offer offer
	if err := errors.Join(json.Unmarshal(j.Definition, d.def), utiljson.Unmarshal(j.Offer, &offer)); err != nil {
		return err
	}
	if err := d.work(ctx, nil, offer); err != nil {
		return json.NewEncoder(out).Encode(outcome{Error: err.Error()})
	}
	return json.NewEncoder(out).Encode(outcome{Definition: d.def, Notes: d.notes})
}

func watchMemory() {
	debug.SetMemoryLimit(maxWorkerMemory * 3 / 4) // so that garbage is collected before it counts
	debug.SetGCPercent(400)                       // renderings make little but garbage
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()+samples[1].Value.Uint64() > maxWorkerMemory {
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
	}
}

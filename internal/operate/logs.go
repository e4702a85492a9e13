package operate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/conversion/queryparams"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Logs passes each line of the containers' logs to line, with its line feed, and each of the server's complaints to
// report. It fails if there was any.
func (a *Application) Logs(ctx context.Context, options appsv1.LogOptions, line func(string) error, report func(string)) error {
	query, err := queryparams.Convert(&options)
	if err != nil {
		return err
	}
	request := a.at(a.client.Get(), appsv1.SubresourceLog)
	for name := range query {
		request.Param(name, query.Get(name))
	}
	stream, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	var incomplete error
	for lines := bufio.NewReader(stream); ; {
		text, err := lines.ReadString('\n')
		switch complaint, isComplaint := strings.CutPrefix(text, appsv1.LogErrorPrefix); {
		case ctx.Err() != nil:
			return nil // the user has had enough
		case errors.Is(err, io.EOF):
			return incomplete
		case err != nil:
			return fmt.Errorf("the log has broken off: %w", err)
		case isComplaint:
			incomplete = errors.New("the log is incomplete")
			report(complaint)
		default:
			if err := line(text); err != nil {
				return err
			}
		}
	}
}

package job

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/podexec"
	"github.com/chandler-io/chandler/internal/backup/store"
	"github.com/chandler-io/chandler/internal/terminal"
)

const maxMessage = 1500

// Failure is an error with the reason that a status shows for it.
type Failure struct {
	Reason, Message string
}

func (f *Failure) Error() string { return f.Message }

// Fail returns a failure. Its message is one printable line of bounded length, whatever it quotes.
func Fail(reason, format string, args ...any) *Failure {
	message := terminal.Line(fmt.Sprintf(format, args...))
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return &Failure{Reason: reason, Message: message}
}

// Explain returns the failure that an error stands for. One of no known kind gets the fallback reason.
func Explain(err error, fallback string) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if command, ok := errors.AsType[*podexec.CommandError](err); ok {
		return Fail(chandlerv1.ReasonCommandFailed, "the command failed: %v", command)
	}
	reason := fallback
	switch {
	case errors.Is(err, podexec.ErrBroken):
		reason = chandlerv1.ReasonInterrupted
	case errors.Is(err, archive.ErrNoKey):
		reason = chandlerv1.ReasonKeyMissing
	case errors.Is(err, archive.ErrDamaged):
		reason = chandlerv1.ReasonDamaged
	case errors.Is(err, store.ErrNotFound):
		return Fail(chandlerv1.ReasonFilesMissing, "the backup's files are not in the store")
	}
	message := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok { // its URL has the bucket or the whole command, and helps no tenant
		message = strings.Replace(message, request.Error(), request.Err.Error(), 1)
	}
	return Fail(reason, "%s", message)
}

// RefuseCopy fails for an object that Velero has restored. It has lost its status, and would otherwise run again.
func RefuseCopy(obj metav1.Object) error {
	if obj.GetLabels()["velero.io/restore-name"] == "" {
		return nil
	}
	return Fail(chandlerv1.ReasonCopied, "this is Velero's copy of an earlier object, so it does not run again")
}

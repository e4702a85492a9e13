package server

import (
	"errors"
	"fmt"

	"k8s.io/apiserver/pkg/audit/policy"
	"k8s.io/apiserver/pkg/server/options"
)

// validateAudit also refuses half a setup, with which the library would start and record nothing.
func validateAudit(o *options.AuditOptions) error {
	if o == nil {
		return nil
	}
	hasPolicy, hasBackend := o.PolicyFile != "", o.LogOptions.Path != "" || o.WebhookOptions.ConfigFile != ""
	switch {
	case hasBackend && !hasPolicy:
		return errors.New("--audit-policy-file: is needed with --audit-log-path or --audit-webhook-config-file, or nothing is recorded")
	case hasPolicy && !hasBackend:
		return errors.New("--audit-policy-file: needs --audit-log-path or --audit-webhook-config-file, or nothing is recorded")
	case hasPolicy:
		if _, err := policy.LoadPolicyFromFile(o.PolicyFile); err != nil {
			return fmt.Errorf("--audit-policy-file: %w", err)
		}
	}
	return errors.Join(o.Validate()...)
}

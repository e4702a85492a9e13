package storage

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// GetList answers from the mirror, with etcd's rules for revisions, pages and continue tokens.
func (s *Store) GetList(ctx context.Context, key string, opts storage.ListOptions, out runtime.Object) error {
	root := strings.TrimSuffix(key, "/") + "/"
	exact, from, err := storage.ValidateListOptions(root, s.Versioner(), opts)
	if err != nil {
		return err
	}
	snapshot, err := s.snapshot(ctx, s.scope(key), opts, exact)
	if apierrors.IsResourceExpired(err) && from != "" {
		return expiredToken(from, root)
	} else if err != nil {
		return err
	}
	limit := int(opts.Predicate.Limit)
	if opts.ResourceVersion == "0" && from == "" {
		limit = 0 // as kube-apiserver's watch cache does
	}
	records := snapshot.Records
	if from != "" {
		first, _ := slices.BinarySearchFunc(records, s.releaseKey(from), func(r *mirror.Record, key string) int { return strings.Compare(r.Key, key) })
		records = records[first:]
	}
	page, rest, err := s.page(ctx, records, opts.Predicate, limit)
	if err != nil {
		return err
	}
	var token string
	var remaining *int64
	if rest > 0 {
		last := page[len(page)-1]
		lastKey := s.prefix + "/" + last.namespace + "/" + last.name
		if token, remaining, err = storage.PrepareContinueToken(lastKey, root, int64(snapshot.Revision), int64(len(page)+rest), true, opts); err != nil {
			return err
		}
	}
	return errors.Join(deliver(ctx, page, out.(*unstructured.UnstructuredList)), s.Versioner().UpdateList(out, snapshot.Revision, token, remaining))
}

func (s *Store) snapshot(ctx context.Context, scope mirror.Scope, opts storage.ListOptions, exact int64) (mirror.Snapshot, error) {
	revision, err := s.Versioner().ParseResourceVersion(opts.ResourceVersion)
	if err != nil {
		return mirror.Snapshot{}, err
	}
	var snapshot mirror.Snapshot
	switch {
	case exact > 0:
		snapshot, err = s.mirror.Exact(ctx, scope, uint64(exact))
	case opts.ResourceVersion == "":
		snapshot, err = s.mirror.Current(ctx, scope)
	default:
		snapshot, err = s.mirror.NotOlderThan(ctx, scope, revision)
	}
	if err != nil {
		return snapshot, readError(err)
	}
	return snapshot, nil
}

// releaseKey returns the place of a storage key among the mirror's.
func (s *Store) releaseKey(key string) string {
	scope := s.scope(key)
	return scope.Namespace + "/" + scope.Name
}

// page renders the first limit applications that match, or all with no limit, and counts the releases
// after them, which is the estimate that the API allows.
// One that cannot be rendered fails the list: left out, it would pass for deleted.
func (s *Store) page(ctx context.Context, records []*mirror.Record, p storage.SelectionPredicate, limit int) (page []*rendering, rest int, err error) {
	for i, record := range records {
		if !s.owns(record) {
			continue
		}
		if limit > 0 && len(page) == limit {
			return page, len(records) - i, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, 0, unavailable(err)
		}
		r, err := s.view.render(record)
		if err != nil {
			return nil, 0, err
		}
		if r.matches(p) {
			page = append(page, r)
		}
	}
	return page, 0, nil
}

// deliver hands a page to the request's splicer if it has one, and otherwise decodes it into the list.
func deliver(ctx context.Context, page []*rendering, list *unstructured.UnstructuredList) error {
	if s, ok := ctx.Value(splicerKey{}).(*splicer); ok {
		s.page = page
		return nil
	}
	list.Items = make([]unstructured.Unstructured, len(page))
	for i, r := range page {
		if err := r.decode(&list.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

// expiredToken offers, as etcd's storage does, a token that goes on from the same key at the current revision.
func expiredToken(from, root string) error {
	token, err := storage.EncodeContinue(from, root, -1)
	if err != nil {
		return err
	}
	expired := apierrors.NewResourceExpired("The continue token is too old to give a consistent list. Start a new list, " +
		"or go on with the token in this response and accept that the result may be inconsistent.")
	expired.ErrStatus.ListMeta = metav1.ListMeta{Continue: token}
	return expired
}

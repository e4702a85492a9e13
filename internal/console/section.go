package console

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// section is a part of a page that can fail, or be closed to the user, by itself.
type section[T any] struct {
	Items            []T
	Withheld, Failed bool
}

func (s *section[T]) set(items []T, err error) {
	s.Items = items
	if apierrors.IsForbidden(err) {
		s.Withheld = true
	} else if err != nil {
		s.Failed = true
	}
}

// None tells whether there is known to be nothing.
func (s section[T]) None() bool { return len(s.Items) == 0 && !s.Withheld && !s.Failed }
